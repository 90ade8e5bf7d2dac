// UTF-8, as tables and JSON Lines hold it.
#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <string_view>

#include "formats/strings.hpp"
#include "text/table.hpp"

namespace seqlab {

constexpr std::string_view kBom = "\xef\xbb\xbf";
// The first byte that passes `test`, or `end`. The test gets 16 bytes at once, or one, so it must use | and not ||.
template <class Test>
const char* find_byte(const char* at, const char* end, Test test) {
  static_assert(std::endian::native == std::endian::little);
  using Bytes = uint8_t __attribute__((vector_size(16)));
  for (Bytes bytes; end - at >= 16; at += 16) {
    std::memcpy(&bytes, at, 16);
    const auto passed = test(bytes);
    uint64_t halves[2];
    std::memcpy(halves, &passed, 16);
    if (halves[0]) return at + std::countr_zero(halves[0]) / 8;
    if (halves[1]) return at + 8 + std::countr_zero(halves[1]) / 8;
  }
  while (at < end && !test(static_cast<uint8_t>(*at))) ++at;
  return at;
}

inline constexpr char32_t kNoCharacter = 0xffffffff;

// Reads a character of two to four bytes and moves past it. Surrogates and overlong forms are no characters.
char32_t read_wide_character(const char*& at, const char* end);

bool is_utf8(std::string_view bytes);

// Replaces `text`. False if the bytes are not UTF-8.
bool decode_utf8(std::string_view bytes, Text& text);

void append_utf8(char32_t character, std::string& bytes);

// For each row, the characters [start, end) of that text. It reads a text once if the starts in it are in order.
Strings substrings(const StringsView& texts, std::span<const int64_t> rows, std::span<const int32_t> starts,
                   std::span<const int32_t> ends);

// LF, CR LF and CR each end a line.
size_t count_line_ends(std::string_view bytes);

}  // namespace seqlab
