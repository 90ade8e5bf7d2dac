// The one 64-bit hash. Models store its outputs, so changing it changes the model format.
#pragma once

#include <cstdint>
#include <string_view>

namespace seqlab {

inline uint64_t multiply_fold(uint64_t a, uint64_t b) {
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// The hash of an ordered pair of hashes or small numbers.
inline uint64_t mix(uint64_t a, uint64_t b) { return multiply_fold(a ^ 0x9e3779b97f4a7c15, b ^ 0xc2b2ae3d27d4eb4f); }

inline uint64_t hash_text(std::u32string_view text) {
  const size_t size = text.size();
  const auto pack = [&](size_t a, size_t b) { return uint64_t{text[a]} << 32 | text[b]; };
  uint64_t state = (size + 1) * 0xd6e8feb86659fd93;
  if (size > 4) {
    for (size_t at = 0; at + 4 < size; at += 4) state = mix(state ^ pack(at, at + 1), pack(at + 2, at + 3));
    state = mix(state ^ pack(size - 4, size - 3), pack(size - 2, size - 1));
  } else if (size > 0) {
    // These four places cover a text of one to four characters with no branch on its size.
    state = mix(state ^ pack(0, (size - 1) / 2), pack(size / 2, size - 1));
  }
  return mix(state, size);
}

}  // namespace seqlab
