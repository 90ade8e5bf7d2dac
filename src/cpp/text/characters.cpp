#include "text/characters.hpp"

#include <optional>

#include "text/scripts.hpp"

namespace seqlab {
namespace {

struct Entity {
  uint64_t name;  // its bytes, the last in the lowest
  char32_t character;
};

#include "text/html_entities.inc"

// One character, as it is written up to `end`.
struct Written {
  char32_t character;
  Place end;
};

// The end of `word` if it stands at `at` in any letter case, or else 0.
Place skip(Chars text, Place at, std::u32string_view word) {
  for (char32_t c : word) {
    if (fold_case(text[at++]) != c) return 0;
  }
  return at;
}

// "233;" or "xE9;".
std::optional<Written> numbered_entity(Chars text, Place at) {
  const bool is_hex = (text[at] | 32) == U'x';
  char32_t code = 0;
  const Place first = at += is_hex;
  for (; at - first < 7; ++at) {
    const char32_t digit = text[at] - U'0', letter = (text[at] | 32) - U'a';
    if (digit >= 10 && !(is_hex && letter < 6)) break;
    code = code * (is_hex ? 16 : 10) + (digit < 10 ? digit : letter + 10);
  }
  if (text[at] != U';' || code == 0 || code > 0x10ffff || code - 0xd800 < 0x800) return {};
  return Written{code - 128 < 32 ? kWindows1252[code - 128] : code, at + 1};
}

// "eacute;".
std::optional<Written> named_entity(Chars text, Place at) {
  uint64_t name = 0;
  for (const Place first = at; at - first < 8 && text[at] < 128 && text.alphanumeric(at); ++at) {
    name = name << 8 | text[at];
  }
  const auto found = std::ranges::equal_range(kEntities, name, {}, &Entity::name);
  if (text[at] != U';' || found.empty()) return {};
  return Written{found.front().character, at + 1};
}

// The character at `at`, or the one that an HTML entity there stands for. Exports often escape an entity again.
Written html_character(Chars text, Place at) {
  Written read{text[at], at + 1};
  while (read.character == U'&') {
    const auto entity = text[read.end] == U'#' ? numbered_entity(text, read.end + 1) : named_entity(text, read.end);
    if (!entity) break;
    read = *entity;
  }
  return read;
}

// The end of "br>", "br/>" or "br />" and of a line break after it, which HTML does not show; or else 0.
Place skip_break_tag(Chars text, Place at) {
  if (!(at = skip(text, at, U"br"))) return 0;
  at += text[at] == U' ';
  at += text[at] == U'/';
  const Written closer = html_character(text, at);
  if (closer.character != U'>') return 0;
  at = closer.end + (text[closer.end] == U'\r');
  return at + (at < text.size() && text[at] == U'\n');
}

Written read_at(Chars text, Place at) {
  if (text[at] == U'\\') {
    constexpr std::pair<std::u32string_view, char32_t> kHl7[] = {
        {U".br\\", U'\n'}, {U"x0d0a\\", U'\n'}, {U"x0d\\", U'\r'}, {U"x0a\\", U'\n'}};
    for (const auto& [escape, character] : kHl7) {
      if (const Place end = skip(text, at + 1, escape)) return {character, end};
    }
  }
  const Written read = html_character(text, at);
  const Place end = read.character == U'<' ? skip_break_tag(text, read.end) : 0;
  return end ? Written{U'\n', end} : read;
}

// Whether an invisible character between these two does something that a reader sees.
bool shows(char32_t before, char32_t invisible, char32_t after) {
  if (invisible == kSoftHyphen) return char_kind(after) == CharKind::newline;
  if (invisible == kZeroWidthJoiner) return is_pictograph(after);
  return invisible == kZeroWidthSpace && (script_of(before) | script_of(after)) & kScriptsWithoutBlanks;
}

}  // namespace

void read_characters(Chars text, const Survey& survey, Rewriting& out) {
  Written last{0, 0};
  for (const Place at : survey.odd_characters) {
    if (at < last.end) continue;
    const char32_t before = at == last.end ? last.character : text[at - 1];
    const auto [character, end] = last = read_at(text, at);
    const std::u32string_view itself(&last.character, 1);
    std::u32string_view seen = unicode_table::record(character).has_plain_form ? plain_form(character) : itself;
    if (seen.empty() && end < text.size() && shows(before, character, read_at(text, end).character)) seen = itself;
    if (seen != text.slice(at, end)) out.replace(at, end, seen);
  }
}

}  // namespace seqlab
