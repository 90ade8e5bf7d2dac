#include "text/tokenizer.hpp"

#include "base/hash.hpp"
#include "text/unicode.hpp"

namespace seqlab {
namespace {

bool has_newline(const Column& words, size_t row) {
  for (size_t at = words.tokens[row - 1].end; at < words.tokens[row].start; ++at) {
    if (char_kind(words.text[at]) == CharKind::newline) return true;
  }
  return false;
}

}  // namespace

uint64_t break_context(const Column& words, size_t row) {
  uint64_t hash = mix(has_newline(words, row), static_cast<uint64_t>(char_kind(words[row][0])));
  for (size_t at = row > 1 ? row - 2 : 0; at < row; ++at) {
    for (char32_t c : words[at]) hash = mix(hash, char_kind(c) == CharKind::digit ? U'0' : fold_case(c));
  }
  return hash;
}

void Tokenizer::split(Table& table, const FlatMap& unbroken) const {
  Column& words = table.words();
  const Text& text = words.text;
  words.tokens.clear();
  table.sentence_ends.clear();
  for (uint32_t at = 0; at < text.size();) {
    const uint32_t start = at;
    const CharKind kind = char_kind(text[at++]);
    if (is_blank(kind)) continue;
    for (; at < text.size(); ++at) {
      const CharKind next = char_kind(text[at]);
      if (!(next == CharKind::mark || (is_letter(kind) && is_letter(next)) ||
            (kind == CharKind::digit && next == kind))) {
        break;
      }
    }
    words.tokens.push_back({start, at});
  }
  for (size_t row = 1; row < words.tokens.size(); ++row) {
    const char32_t last = words[row - 1][0];
    bool ends = (last == '.' || last == '?' || last == '!');
    if (ends && rule_ == Rule::clinical) {
      ends = words.tokens[row - 1].end < words.tokens[row].start && row > 1 &&
             char_kind(words[row][0]) == CharKind::upper &&
             !(words[row - 2].size() < 4 && char_kind(words[row - 2][0]) == CharKind::upper);
    }
    if ((ends || has_newline(words, row)) && !unbroken.contains(break_context(words, row))) {
      table.sentence_ends.push_back(row);
    }
  }
  if (!words.tokens.empty()) table.sentence_ends.push_back(words.tokens.size());
}

}  // namespace seqlab
