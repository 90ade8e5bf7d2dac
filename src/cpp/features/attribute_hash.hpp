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

  // The hash of the two strings joined. The compiler drops the power where only the key is wanted.
  AttributeHash operator+(AttributeHash tail) const {
    return {multiply_add(value_, tail.power_, tail.value_), multiply_add(power_, tail.power_, 0)};
  }

  uint64_t key() const { return mix(mix(value_ < kPrime ? value_ : value_ - kPrime, kPrime), kBase); }

 private:
  friend class AsciiHash;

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

}  // namespace seqlab
