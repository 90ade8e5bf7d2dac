// Where a text's tokens lie, as one bit for each character. Finding them takes no branch on ASCII text.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "text/chars.hpp"
#include "text/scripts.hpp"
#include "text/settings.hpp"

namespace seqlab {

class TokenMap {
 public:
  // Applies the rule, and Join::alphanumeric if `joins` has it. Each letter of the scripts `by_letter` is a token.
  TokenMap(Chars text, Rule rule, Joins joins, Scripts by_letter);

  // Makes the characters from `start` up to `end`, none of them blank, part of one token.
  void glue(Place start, Place end) {
    for (Place at = start + 1; at < end; ++at) blocks_[at / 64].continues |= uint64_t{1} << at % 64;
  }
  void cut_before(Place at) { blocks_[at / 64].continues &= ~(uint64_t{1} << at % 64); }

  // Calls visit(place) for each character that is no letter, digit or blank.
  template <class Visit>
  void for_each_symbol(Visit visit) const {
    for (size_t index = 0; index < blocks_.size(); ++index) {
      for (uint64_t bits = blocks_[index].symbols; bits; bits &= bits - 1) {
        visit(static_cast<Place>(64 * index + std::countr_zero(bits)));
      }
    }
  }

  // Calls visit(row) for each stop and line break, with the row of the first token that starts after it.
  template <class Visit>
  void for_each_pause(Visit visit) const {
    size_t row = 0;
    for (const Block& block : blocks_) {
      for (uint64_t bits = block.pauses; bits; bits &= bits - 1) {
        visit(row + count_bits(block.starts() & (bits ^ (bits - 1))));
      }
      row += count_bits(block.starts());
    }
  }

  void write(Buffer<Token>& tokens) const;

 private:
  // 64 characters, the first in the lowest bit.
  struct Block {
    uint64_t inside;     // belongs to a token
    uint64_t continues;  // belongs to the token of the character before it
    uint64_t symbols;
    uint64_t pauses;

    uint64_t starts() const { return inside & ~continues; }
  };

  // Baseline x86-64 has no instruction for this, and std::popcount would call a library.
  static size_t count_bits(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
  }

  std::vector<Block> blocks_;  // they reach past the text, so that its last token ends inside one
};

}  // namespace seqlab
