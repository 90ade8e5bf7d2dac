#include "deid/spelling.hpp"

#include "text/accents.hpp"

namespace seqlab {
namespace {

// A soft hyphen, or a space or joiner of no width.
bool is_invisible(char32_t c) { return c == 0xad || c - 0x200b < 3 || c == 0x2060; }

}  // namespace

void Spelling::assign(std::u32string_view text, bool at_humps) {
  letters_.resize(2 * text.size());
  words_.clear();
  char32_t* const letters = letters_.data();
  const auto is_hump = [&](size_t at) {
    return at_humps && at > 0 && char_kind(text[at]) == CharKind::upper && char_kind(text[at - 1]) == CharKind::lower;
  };
  uint32_t size = 0;
  for (uint32_t at = 0; at < text.size();) {
    const CharKind kind = char_kind(text[at]);
    if (kind < CharKind::upper || kind > CharKind::digit) {
      ++at;
      continue;
    }
    Word word{at, at, size, size, kind == CharKind::digit, kind == CharKind::lower, is_hump(at)};
    if (kind == CharKind::ideograph) letters[size++] = text[at++];
    for (; word.is_number && at < text.size() && char_kind(text[at]) == kind; ++at) letters[size++] = text[at];
    for (; is_letter(kind) && at < text.size(); ++at) {
      const char32_t c = text[at];
      if (c - U'a' < 26) {
        letters[size++] = c;
      } else if (!(is_letter(char_kind(c)) || char_kind(c) == CharKind::mark || is_invisible(c)) ||
                 (at > word.start && is_hump(at))) {
        break;
      } else if (const char32_t plain = fold_case(without_accents(c)); plain == U'ß') {
        letters[size++] = U's', letters[size++] = U's';
      } else if (!is_accent(c) && !is_invisible(c)) {
        letters[size++] = plain == U'ı' ? U'i' : plain;
      }
    }
    word.end = at, word.stop = size;
    words_.push_back(word);
  }
  letters_.resize(size);
}

}  // namespace seqlab
