#include "text/lines.hpp"

#include "text/punctuation.hpp"

namespace seqlab {

constexpr Place kLongestFieldName = 40, kMaxFieldWords = 5;

int count_line_breaks(Chars text, Gap gap) {
  int count = 0;
  for (Place at = gap.start; at < gap.end && count < kNewPage; ++at) {
    const char32_t c = text[at];
    if (c == U'\f' || c == U'\u2029') return kNewPage;
    count += text.newline(at) && !(c == U'\r' && text[at + 1] == U'\n');
  }
  return count;
}

bool uses_capitals(Chars text, Place end) {
  for (Place at = end - 1; end - at <= kWidestWrap && !text.newline(at); --at) {
    if (text.upper(at) && text.lower(at + 1)) return true;
  }
  return false;
}

bool is_list_number(Chars text, Place start) {
  start += text[start] == U'(';
  const Place end = text.letter(start) ? start + 1 : text.number_end(start);
  if (end == start || end - start > 2 || !text.blank(end + 1)) return false;
  return text[end] == U')' || (text[end] == U'.' && !text.upper(start));
}

bool is_list_item(Chars text, Place start) {
  if (is_one_of(text[start], U"•·‣▪■●○◦")) return true;
  if (is_one_of(text[start], U"-*#—")) return !text.digit(start + 1);
  return is_list_number(text, start);
}

bool is_field(Chars text, Place start) {
  if (!text.letter(start) && text.kind(start) != CharKind::ideograph) return false;
  Place words = 1;
  for (Place at = start + 1; at - start <= kLongestFieldName && words <= kMaxFieldWords; ++at) {
    const char32_t c = text[at];
    if (is_one_of(c, U":：")) return text[at + 1] != U'/' && !(text.digit(at - 1) && text.digit(at + 1));
    if (text.newline(at) || (text.kind(at) == CharKind::other && !is_one_of(c, U"/-()#&'"))) break;
    words += text.space(at - 1) && !text.space(at);
  }
  return false;
}

}  // namespace seqlab
