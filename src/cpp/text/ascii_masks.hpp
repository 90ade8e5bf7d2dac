// Sorts 64 characters into classes at once. Vectors of 16 bytes do, and every processor has those.
#pragma once

#include <cstdint>
#include <cstring>

#include "text/chars.hpp"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace seqlab {

namespace ascii_vectors {

using Bytes = uint8_t __attribute__((vector_size(16)));
using Flags = int8_t __attribute__((vector_size(16)));

inline Flags within(Bytes bytes, uint8_t first, uint8_t last) {
  return bytes - first <= static_cast<uint8_t>(last - first);
}

// Sixteen characters as bytes, with 255 for any that does not fit.
inline Bytes narrow(const char32_t* chars) {
#if defined(__SSE2__)
  const auto load = [&](int at) { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(chars + at)); };
  return Bytes(_mm_packus_epi16(_mm_packs_epi32(load(0), load(4)), _mm_packs_epi32(load(8), load(12))));
#else
  Bytes bytes;
  for (int at = 0; at < 16; ++at) bytes[at] = chars[at] < 255 ? chars[at] : 255;
  return bytes;
#endif
}

inline uint64_t bits(Flags flags) {
#if defined(__SSE2__)
  return _mm_movemask_epi8(__m128i(flags));
#else
  // Each byte keeps its own bit, and the product sums eight of them into the top byte.
  const Bytes weighted = Bytes(flags) & Bytes{1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  uint64_t halves[2];
  std::memcpy(halves, &weighted, sizeof halves);
  return halves[0] * 0x0101010101010101 >> 56 | halves[1] * 0x0101010101010101 >> 56 << 8;
#endif
}

}  // namespace ascii_vectors

// The 64 characters from `first` on, with blanks for those past the text's end.
struct Block64 {
  Block64(Chars text, Place first) : chars(text.data() + first) {
    if (text.size() - first >= 64) return;
    std::fill(std::copy(chars, text.data() + text.size(), padded), std::end(padded), U' ');
    chars = padded;
  }
  Block64(const Block64&) = delete;

  const char32_t* chars;
  char32_t padded[64];
};

// One bit for each character, the first in the lowest.
struct AsciiMasks {
  uint64_t visible = 0, letters = 0, digits = 0, stops = 0, newlines = 0;
  uint64_t unsorted = 0;  // DEL and all that is not ASCII; these are in no other mask

  explicit AsciiMasks(const char32_t* chars) {
    using namespace ascii_vectors;
    for (int at = 0; at < 64; at += 16) {
      const Bytes bytes = narrow(chars + at);
      visible |= bits(within(bytes, '!', '~')) << at;
      letters |= bits(within(bytes | 32, 'a', 'z')) << at;
      digits |= bits(within(bytes, '0', '9')) << at;
      stops |= bits((bytes == '.') | (bytes == '?') | (bytes == '!')) << at;
      newlines |= bits(within(bytes, '\n', '\r')) << at;
      unsorted |= bits(bytes > '~') << at;
    }
  }
};

// A bit for each of 64 characters that is not ASCII, is a line break, or may be part of an escape or a ruled line.
inline uint64_t unusual_characters(const char32_t* chars) {
  using namespace ascii_vectors;
  uint64_t rare = 0, common = 0;
  for (int at = 0; at < 64; at += 16) {
    const Bytes bytes = narrow(chars + at);
    // Setting a bit lets one test stand for two signs. Those that it takes in needlessly are rare.
    rare |= bits(within(bytes, '\n', '\r') | (bytes >= '~') | (bytes == '#') | (bytes == '&') | (bytes == '*') |
                 ((bytes | 1) == '=') | ((bytes | 3) == '_'))
            << at;
    common |= bits(within(bytes, '-', '.')) << at;
  }
  return rare | (common & (common >> 1 | uint64_t{1} << 63));
}

}  // namespace seqlab
