#include "formats/utf8.hpp"

namespace seqlab {
namespace {

const char* find_wide(const char* at, const char* end) {
  return find_byte(at, end, [](auto byte) { return byte >= 0x80; });
}

}  // namespace

char32_t read_wide_character(const char*& at, const char* end) {
  constexpr char32_t kLowest[] = {0, 0, 0x80, 0x800, 0x10000};
  const uint8_t first = *at++;
  const int size = std::countl_one(first);
  if (size < 2 || size > 4 || end - at < size - 1) return kNoCharacter;
  char32_t character = first & (0x7f >> size);
  for (int read = 1; read < size; ++read, ++at) {
    if ((*at & 0xc0) != 0x80) return kNoCharacter;
    character = character << 6 | (*at & 0x3f);
  }
  const bool is_surrogate = character >= 0xd800 && character < 0xe000;
  return character < kLowest[size] || character > 0x10ffff || is_surrogate ? kNoCharacter : character;
}

bool is_utf8(std::string_view bytes) {
  for (const char *at = bytes.data(), *end = at + bytes.size(); (at = find_wide(at, end)) < end;) {
    if (read_wide_character(at, end) == kNoCharacter) return false;
  }
  return true;
}

bool decode_utf8(std::string_view bytes, Text& text) {
  text.resize(bytes.size());
  char32_t* out = text.data();
  for (const char *at = bytes.data(), *end = at + bytes.size(); at < end;) {
    const char* wide = find_wide(at, end);
    out = std::copy(at, wide, out);
    for (at = wide; at < end && (*at & 0x80);) {
      if ((*out++ = read_wide_character(at, end)) == kNoCharacter) return false;
    }
  }
  text.resize(out - text.data());
  return true;
}

void append_utf8(char32_t character, std::string& bytes) {
  if (character < 0x80) return bytes.push_back(character);
  const int further = 1 + (character >= 0x800) + (character >= 0x10000);
  bytes.push_back((0xff80 >> further) | (character >> 6 * further));
  for (int shift = 6 * (further - 1); shift >= 0; shift -= 6) bytes.push_back(0x80 | (character >> shift & 0x3f));
}

// The place of the character that lies `count` characters on from the one at `at`, or the end of the bytes.
static size_t skip_characters(std::string_view bytes, size_t at, size_t count) {
  while (count > 0 && at < bytes.size()) {
    const char *from = bytes.data() + at, *limit = from + std::min(count, bytes.size() - at);
    const size_t ascii = find_byte(from, limit, [](auto byte) { return byte >= 0x80; }) - from;
    at += ascii, count -= ascii;
    if (from + ascii == limit) break;
    for (++at, --count; at < bytes.size() && (bytes[at] & 0xc0) == 0x80;) ++at;
  }
  return at;
}

Strings substrings(const StringsView& texts, std::span<const int64_t> rows, std::span<const int32_t> starts,
                   std::span<const int32_t> ends) {
  Strings found;
  found.offsets.reserve(rows.size() + 1);
  for (size_t span = 0, at = 0; span < rows.size(); ++span) {
    const std::string_view text = texts[rows[span]];
    const bool goes_on = span > 0 && rows[span - 1] == rows[span] && starts[span - 1] <= starts[span];
    at = goes_on ? skip_characters(text, at, int64_t{starts[span]} - starts[span - 1])
                 : skip_characters(text, 0, starts[span]);
    found.bytes += text.substr(at, skip_characters(text, at, int64_t{ends[span]} - starts[span]) - at);
    found.end_string();
  }
  return found;
}

size_t count_line_ends(std::string_view bytes) {
  size_t count = 0;
  const auto is_line_end = [](auto byte) { return (byte == '\n') | (byte == '\r'); };
  for (const char *at = bytes.data(), *end = at + bytes.size(); (at = find_byte(at, end, is_line_end)) < end; ++at) {
    count += *at == '\n' || at + 1 == end || at[1] != '\n';
  }
  return count;
}

}  // namespace seqlab
