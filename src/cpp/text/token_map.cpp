#include "text/token_map.hpp"

#include <algorithm>

#include "text/ascii_masks.hpp"
#include "text/punctuation.hpp"

namespace seqlab {
namespace {

bool is_flag_half(char32_t c) { return c >= 0x1F1E6 && c <= 0x1F1FF; }

// The classes of 64 characters. Marks take the class of their base.
struct Classes {
  uint64_t inside = 0, letters = 0, digits = 0, stops = 0, newlines = 0;
  uint64_t attached = 0;  // stays with the character before it, whatever their classes

  uint64_t symbols() const { return inside & ~(letters | digits); }
};

// For each character, the bit of the one before it.
uint64_t behind(uint64_t bits, uint64_t earlier_bits) { return bits << 1 | earlier_bits >> 63; }

// Whether the symbol at `at` is the second or a later part of an emoji.
bool extends_emoji(Chars text, Place at, bool follows_attached) {
  if (text[at - 1] == kZeroWidthJoiner) return follows_attached;
  return is_flag_half(text[at]) && is_flag_half(text[at - 1]) && !follows_attached;
}

void classify_by_table(Chars text, Place at, Rule rule, Scripts by_letter, const Classes& earlier, Classes& classes) {
  const uint64_t bit = uint64_t{1} << at % 64;
  const auto inherited = [&](uint64_t Classes::* mask) { return behind(classes.*mask, earlier.*mask) & bit; };
  switch (text.kind(at)) {
    case CharKind::newline:
      classes.newlines |= bit;
      return;
    case CharKind::space:
      if (text[at] != kZeroWidthJoiner || !is_pictograph(text[at + 1])) return;
      if (!(behind(classes.symbols(), earlier.symbols()) & bit)) return;
      classes.attached |= bit;
      break;
    case CharKind::mark:
      classes.attached |= inherited(&Classes::inside);
      classes.letters |= inherited(&Classes::letters);
      classes.digits |= inherited(&Classes::digits);
      break;
    case CharKind::digit:
      classes.digits |= bit;
      break;
    case CharKind::other:
      if (extends_emoji(text, at, inherited(&Classes::attached))) classes.attached |= bit;
      if (rule != Rule::liu2017 && is_stop(text[at])) classes.stops |= bit;
      break;
    case CharKind::ideograph:
      if (rule == Rule::liu2017) classes.letters |= bit;
      break;
    case CharKind::letter:
      if (rule != Rule::liu2017 && script_of(text[at]) & by_letter) {
        if (continues_syllable(text[at]) && script_of(text[at - 1]) == kHangul) {
          classes.attached |= inherited(&Classes::inside);
        }
        break;
      }
      [[fallthrough]];
    default:
      classes.letters |= bit;
  }
  classes.inside |= bit;
}

Classes classify(Chars text, Place first, Rule rule, Scripts by_letter, const Classes& earlier) {
  const AsciiMasks ascii(Block64(text, first).chars);
  Classes classes{ascii.visible, ascii.letters, ascii.digits, ascii.stops, ascii.newlines};
  for (uint64_t bits = ascii.unsorted; bits; bits &= bits - 1) {
    classify_by_table(text, first + std::countr_zero(bits), rule, by_letter, earlier, classes);
  }
  return classes;
}

// The capitals that follow a small letter, as where a line break was lost: "VoleSeen".
uint64_t humps(Chars text, Place first) {
  uint64_t bits = 0;
  for (Place at = first, end = std::min(first + 64, text.size()); at < end; ++at) {
    const char32_t c = text.data()[at];
    if (((c - U'A' < 26) | (c >= 128)) && text.upper(at) && text.lower(at - 1)) bits |= uint64_t{1} << (at - first);
  }
  return bits;
}

// Edges are written in batches with no test between them, since the end of a loop is hard to predict.
constexpr size_t kBatch = 16;

// Writes the place of each bit to one field of successive tokens, and rubbish to fewer than kBatch more.
template <uint32_t Token::* field>
void write_edges(uint64_t bits, uint32_t first, Token* tokens) {
  for (; bits; tokens += kBatch) {
#pragma GCC unroll 16
    for (size_t index = 0; index < kBatch; ++index, bits &= bits - 1) {
      tokens[index].*field = first + std::countr_zero(bits | uint64_t{1} << 63);
    }
  }
}

}  // namespace

TokenMap::TokenMap(Chars text, Rule rule, Joins joins, Scripts by_letter) {
  blocks_.reserve(text.size() / 64 + 1);
  Classes earlier;
  for (Place first = 0; first <= text.size(); first += 64) {
    const Classes classes = classify(text, first, rule, by_letter, earlier);
    const auto runs = [](uint64_t bits, uint64_t earlier_bits) { return bits & behind(bits, earlier_bits); };
    uint64_t continues =
        classes.attached | runs(classes.letters, earlier.letters) | runs(classes.digits, earlier.digits);
    if (joins.has(Join::alphanumeric)) {
      continues |= runs(classes.letters | classes.digits, earlier.letters | earlier.digits);
    }
    if (rule == Rule::liu2017) {
      continues |= runs(classes.symbols(), earlier.symbols()) & ~behind(classes.stops, earlier.stops);
    }
    if (rule == Rule::cautious) continues &= ~humps(text, first);
    blocks_.push_back({classes.inside, continues, classes.symbols(), classes.stops | classes.newlines});
    earlier = classes;
  }
}

void TokenMap::write(Buffer<Token>& tokens) const {
  size_t num_tokens = 0;
  for (const Block& block : blocks_) num_tokens += count_bits(block.starts());
  tokens.clear();
  tokens.resize(num_tokens + kBatch);
  size_t num_started = 0;
  uint32_t first = 0;
  uint64_t earlier_inside = 0;
  for (const Block& block : blocks_) {
    const size_t num_ended = num_started - (earlier_inside >> 63);
    write_edges<&Token::start>(block.starts(), first, &tokens[num_started]);
    write_edges<&Token::end>(behind(block.inside, earlier_inside) & ~block.continues, first, &tokens[num_ended]);
    num_started += count_bits(block.starts());
    earlier_inside = block.inside;
    first += 64;
  }
  tokens.resize(num_tokens);
}

}  // namespace seqlab
