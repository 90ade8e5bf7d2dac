#include "text/ruled_lines.hpp"

#include "text/punctuation.hpp"

namespace seqlab {
namespace {

constexpr Place kShortestRule = 3, kSureRule = 6;

// The last range is that of box drawing and blocks.
bool is_stroke(char32_t c) { return is_one_of(c, U"-_=*~#—―") || c - 0x2500 < 0xa0; }

// A short run may mean something, as in "p<0.001***" and "A---G", unless it stands alone or is a blank to fill in.
bool is_rule(Chars text, Place start, Place end) {
  if (end - start >= kSureRule) return is_stroke(text[start]) || text[start] == U'.';
  const bool stands_alone = text.blank(start - 1) && text.blank(end);
  return end - start >= kShortestRule && is_stroke(text[start]) && (stands_alone || text[start] == U'_');
}

// A line such as "- - - -" or "+--+--+".
bool is_border(Chars text, Place start, Place end) {
  Place strokes = 0;
  for (Place at = start; at < end; ++at) {
    if (!is_stroke(text[at]) && !text.space(at) && !is_one_of(text[at], U"+|.:")) return false;
    strokes += is_stroke(text[at]);
  }
  return strokes >= kShortestRule;
}

}  // namespace

void blank_ruled_lines(Chars text, const Survey& survey, Rewriting& out) {
  auto repeat = survey.repeats.begin();
  for (size_t line = 0; line <= survey.newlines.size(); ++line) {
    const Place start = line ? survey.newlines[line - 1] + 1 : 0;
    const Place end = line < survey.newlines.size() ? survey.newlines[line] : text.size();
    const bool is_whole = is_border(text, start, end);
    if (is_whole) out.replace(start, end, U" ");
    for (; repeat != survey.repeats.end() && *repeat < end; ++repeat) {
      Place stop = *repeat;
      while (text[stop] == text[*repeat]) ++stop;
      // A blank to fill in stands for a word, so it becomes the dash that forms have for a missing value.
      if (!is_whole && is_rule(text, *repeat, stop)) out.replace(*repeat, stop, text[*repeat] == U'_' ? U" - " : U" ");
    }
  }
}

}  // namespace seqlab
