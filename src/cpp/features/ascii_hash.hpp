// AttributeHash of ASCII, many characters at once. Its powers are constants, cut into four limbs of 16 bits, so the
// polynomial is four short dot products, which compilers give to vector instructions that every processor has.
#pragma once

#include "base/bytes.hpp"
#include "features/attribute_hash.hpp"

namespace seqlab {

class AsciiHash {
 public:
  static constexpr size_t kMaxPiece = 32;

  // The hash of the `count` bytes before `end`, at most kPiece, with no branch on their number. It reads all kPiece.
  template <size_t kPiece>
  static AttributeHash of_last(const uint8_t* end, size_t count);

 private:
  struct Constants {
    alignas(16) int16_t limbs[4][kMaxPiece]{};  // of each place's power; signed, so each borrows from the next
    uint8_t masks[2 * kMaxPiece]{};
    uint64_t ones[kMaxPiece + 1]{},
        powers[kMaxPiece + 1]{1};  // by size: what the characters' "+ 1" adds, and kBase^size

    constexpr Constants() {
      for (size_t size = 1; size <= kMaxPiece; ++size) {
        uint64_t power = powers[size - 1];
        for (auto& limb : limbs) {
          limb[kMaxPiece - size] = static_cast<int16_t>(power);
          power = (power - limb[kMaxPiece - size]) >> 16;
        }
        masks[kMaxPiece + size - 1] = 0xff;
        ones[size] = AttributeHash::multiply_add(ones[size - 1], AttributeHash::kBase, 1);
        powers[size] = AttributeHash::multiply_add(powers[size - 1], AttributeHash::kBase, 0);
      }
    }
  };
};

template <size_t kPiece>
[[gnu::always_inline]] inline AttributeHash AsciiHash::of_last(const uint8_t* end, size_t count) {
  static constexpr Constants kConstants;
  __uint128_t sum = kConstants.ones[count];
  if constexpr (kPiece == 8) {  // too few to pay for adding up the limbs
    const auto last_eight = [](const uint8_t* after) {
      return number_at<uint64_t>(reinterpret_cast<const char*>(after - 8));
    };
    const uint64_t bytes = last_eight(end) & last_eight(kConstants.masks + count + kMaxPiece);
    for (size_t at = 0; at < 8; ++at)
      sum += __uint128_t{kConstants.powers[7 - at]} * static_cast<uint8_t>(bytes >> 8 * at);
  } else {
    int32_t sums[4] = {};
#pragma GCC unroll 2  // unrolled any further, it is not vectorised
    for (size_t at = kMaxPiece - kPiece; at < kMaxPiece; ++at) {
      const int16_t character = *(end - (kMaxPiece - at)) & kConstants.masks[count + at];
      for (size_t limb = 0; limb < 4; ++limb) sums[limb] += character * kConstants.limbs[limb][at];
    }
    const int64_t low = sums[0] + (int64_t{sums[1]} << 16), high = sums[2] + (int64_t{sums[3]} << 16);
    sum += (__int128_t{high} << 32) + low;
  }
  const auto above = static_cast<uint64_t>(sum >> 61), below = static_cast<uint64_t>(sum) & AttributeHash::kPrime;
  return {AttributeHash::multiply_add(above, 1, below), kConstants.powers[count]};
}

}  // namespace seqlab
