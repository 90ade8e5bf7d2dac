// The kinds and case folding of characters, for any code point up to 0x10FFFF, lone surrogates included.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace seqlab {

enum class CharKind : uint8_t {
  space,  // also control and format characters
  newline,
  upper,
  lower,
  letter,     // has no case
  ideograph,  // Han and kana
  digit,
  mark,  // modifies the character before it
  other,
};

namespace unicode_table {

struct CharRecord {
  CharKind kind;
  bool has_plain_form;
  int32_t fold_shift;
};

extern const char kUnicodeVersion[];
extern const CharRecord kCharRecords[];
extern const uint8_t kBlockOf[];   // for each 128 code points
extern const uint8_t kRecordOf[];  // [block][128]

inline const CharRecord& record(char32_t c) { return kCharRecords[kRecordOf[kBlockOf[c >> 7] << 7 | (c & 127)]]; }

inline constexpr auto kAsciiKinds = [] {
  std::array<CharKind, 128> kinds{};
  for (int c = '!'; c <= '~'; ++c) kinds[c] = CharKind::other;
  for (int c = '\n'; c <= '\r'; ++c) kinds[c] = CharKind::newline;
  for (int c = '0'; c <= '9'; ++c) kinds[c] = CharKind::digit;
  for (int c = 'A'; c <= 'Z'; ++c) kinds[c] = CharKind::upper;
  for (int c = 'a'; c <= 'z'; ++c) kinds[c] = CharKind::lower;
  return kinds;
}();

}  // namespace unicode_table

inline CharKind char_kind(char32_t c) {
  return c < 128 ? unicode_table::kAsciiKinds[c] : unicode_table::record(c).kind;
}

// One character for one, so U+00DF (sharp s) stays as it is.
inline char32_t fold_case(char32_t c) {
  return c < 128 ? c + 32 * (c - U'A' < 26) : c + unicode_table::record(c).fold_shift;
}

// Joins each letter with the marks after it, as NFC does, so that it does not matter how accents were stored.
void compose(std::u32string& word);
constexpr char32_t kFirstMark = 0x300;

// What a person sees in a character that has a plain form: a look-alike, a ligature's letters, or nothing.
std::u32string_view plain_form(char32_t c);

constexpr char32_t kZeroWidthSpace = 0x200b, kZeroWidthJoiner = 0x200d;

inline bool is_pictograph(char32_t c) {
  return ((c >= 0x2190 && c <= 0x2BFF) || (c >= 0x1F300 && c <= 0x1FAFF)) && char_kind(c) == CharKind::other;
}

inline bool is_blank(CharKind kind) { return kind <= CharKind::newline; }
inline bool is_letter(CharKind kind) { return kind >= CharKind::upper && kind <= CharKind::letter; }

}  // namespace seqlab
