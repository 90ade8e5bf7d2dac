// The key of an attribute, a string such as "U05:acute/renal". It depends on the whole string alone, yet is
// put together from the hashes of its pieces, so templates build no strings. Models store these keys.
#pragma once

#include <array>

#include "base/hash.hpp"

namespace seqlab {

// A string as the polynomial sum of (character[i] + 1) * kBase^(size - 1 - i), modulo the prime 2^61 - 1.
class AttributeHash {
 public:
  AttributeHash() = default;

  // `characters` are code points.
  template <class Characters>
  explicit AttributeHash(const Characters& characters) {
    for (const auto character : characters) {
      value_ = multiply_add(value_, kBase, uint64_t{character} + 1);
      power_ = multiply_add(power_, kBase, 0);
    }
  }

  // The hash of the `count` bytes before `end`, at most 8, with no branch on their number. It reads all 8.
  static AttributeHash of_last_bytes(const uint8_t* end, size_t count);

  // The hash of the two strings joined. The compiler drops the power where only the key is wanted.
  AttributeHash operator+(AttributeHash tail) const {
    return {multiply_add(value_, tail.power_, tail.value_), multiply_add(power_, tail.power_, 0)};
  }

  uint64_t key() const { return mix(mix(value_ < kPrime ? value_ : value_ - kPrime, kPrime), kBase); }

 private:
  static constexpr uint64_t kPrime = (uint64_t{1} << 61) - 1, kBase = 0x1a2f'6c53'9d47'e8b5;

  AttributeHash(uint64_t value, uint64_t power) : value_(value), power_(power) {}

  // a * b + c, left under 2^61 + 8 and so not always the least remainder: 2^61 is 1 modulo the prime.
  static constexpr uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c) {
    const __uint128_t product = static_cast<__uint128_t>(a) * b;
    const uint64_t sum = (static_cast<uint64_t>(product) & kPrime) + static_cast<uint64_t>(product >> 61) + c;
    return (sum & kPrime) + (sum >> 61);
  }

  uint64_t value_ = 0, power_ = 1;  // power_ is kBase^size
};

[[gnu::always_inline]] inline AttributeHash AttributeHash::of_last_bytes(const uint8_t* end, size_t count) {
  struct Piece {
    uint64_t factors[8], ones, power;
  };
  static constexpr auto kPieces = [] {
    std::array<Piece, 9> pieces{Piece{{}, 0, 1}};
    for (size_t size = 1; size <= 8; ++size) {
      Piece& piece = pieces[size] = pieces[size - 1];
      piece.factors[8 - size] = piece.power;
      piece.ones = multiply_add(piece.ones, kBase, 1);
      piece.power = multiply_add(piece.power, kBase, 0);
    }
    return pieces;
  }();
  const Piece& piece = kPieces[count];
  __uint128_t sum = piece.ones;
  for (size_t at = 0; at < 8; ++at) sum += static_cast<__uint128_t>(piece.factors[at]) * (end - 8)[at];
  return {multiply_add(static_cast<uint64_t>(sum >> 61), 1, static_cast<uint64_t>(sum) & kPrime), piece.power};
}

}  // namespace seqlab
