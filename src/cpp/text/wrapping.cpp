#include "text/wrapping.hpp"

#include "text/characters.hpp"
#include "text/hyphenation.hpp"
#include "text/lexicon.hpp"
#include "text/lines.hpp"
#include "text/punctuation.hpp"

namespace seqlab {
namespace {

constexpr Place kNarrowestProse = 15;
constexpr Place kLongWord = 15;  // the wrapping's width may be this much more than that of the lines which show it

enum class Hyphen { none, real, divides };

// The white space between two lines that have text.
struct LineEnd {
  Place first;  // where the text of the line before starts
  Gap gap;
  Place width;  // of that line
  int breaks;
  Hyphen hyphen = Hyphen::none;
  bool goes_on = false;  // whether the sentence plainly does
};

// "Plan-" alone on its line is a heading. At the very start it is more often part of a value that is read by itself.
bool is_heading(Chars text, const LineEnd& line) {
  const Place hyphen = line.gap.start - 1, after = text.word_end(line.gap.end);
  return line.first > 0 && text.upper(line.first) && text.word_end(line.first) == hyphen && text.space(after);
}

Hyphen hyphen_at(Chars text, const LineEnd& line, Hyphenation& hyphenation) {
  const auto [end, next] = line.gap;
  if (text[end] == kSoftHyphen && text.letter(end - 1) && text.letter(next)) return Hyphen::divides;
  if (text[end - 1] != U'-' || !text.alphanumeric(end - 2) || !text.alphanumeric(next)) return Hyphen::none;
  if (is_heading(text, line) || is_list_item(text, next)) return Hyphen::none;
  if (hyphenation.divides_word(end - 1, next, line.width)) return Hyphen::divides;
  const bool starts_anew = text.upper(next) && (is_field(text, next) || (!text.lower(end - 2) && text.lower(next + 1)));
  const bool is_suspended = text.slice(next, text.word_end(next)) == U"and";  // pre- and post-
  return starts_anew || is_suspended ? Hyphen::none : Hyphen::real;
}

bool is_open(Chars text, const LineEnd& line) {
  const char32_t last = text[line.gap.start - 1];
  return !is_stop(last) && last != U':' && !starts_item(text, line.gap.end);
}

bool plainly_goes_on(Chars text, const LineEnd& line) {
  const auto [end, next] = line.gap;
  if (line.width > kWidestWrap || !is_open(text, line)) return false;
  if (line.hyphen == Hyphen::divides || (text.lower(next) && uses_capitals(text, end))) return true;
  const Place last = text.word_start(end);
  const bool ends_on_link = end - last > 1 && text.space(last - 1) && roles_of(text.slice(last, end)) & kLinking;
  return ends_on_link || (text.lower(next) && roles_of(text.slice(next, text.word_end(next))) & kLinking);
}

// Whether the next word would not have fitted on the line.
bool is_full(Chars text, const LineEnd& line, Place width) {
  Place end = line.gap.end;
  while (line.width + 1 + end - line.gap.end <= width && !text.blank(end)) ++end;
  return line.width + 1 + end - line.gap.end > width;
}

std::vector<LineEnd> line_ends(Chars text, const std::vector<uint32_t>& newlines) {
  std::vector<LineEnd> lines;
  lines.reserve(newlines.size());
  Place start = 0, first = 0;
  for (const Place newline : newlines) {
    if (newline < first) continue;
    const Gap gap{text.run_start<&Chars::space>(newline, newline),
                  text.run_end<&Chars::blank>(newline, text.size() - newline)};
    if (gap.start > 0 && gap.end < text.size()) {
      first = text.run_end<&Chars::space>(first, newline);
      lines.push_back({first, gap, gap.start - start, count_line_breaks(text, gap)});
    }
    first = gap.end;
    start = text.run_start<&Chars::space>(first, first);
  }
  return lines;
}

// The width at which the lines that end in this many breaks were wrapped, or 0 if they do not look wrapped at `widest`
// or less. Unless it is 0, it has marked the lines that go on.
Place wrapping_width(Chars text, std::vector<LineEnd>& lines, int breaks, Place widest) {
  const auto count_wider = [&](Place width) {
    return std::ranges::count_if(lines, [&](const LineEnd& line) { return line.width > width + kLongWord; });
  };
  // Most notes leave by one of the next two returns, before many of their lines have been read.
  if (5 * count_wider(widest) > std::ssize(lines)) return 0;
  std::vector<Place> widths;
  for (size_t too_wide = 0; LineEnd& line : lines) {
    if (line.breaks != breaks || !(line.goes_on = plainly_goes_on(text, line))) continue;
    if ((too_wide += line.width > widest) > lines.size() / 10) return 0;
    widths.push_back(line.width);
  }
  if (widths.empty()) return 0;
  // A tenth of the lines may be wider, as those that hold an address are.
  const auto nth = widths.end() - 1 - widths.size() / 10;
  std::ranges::nth_element(widths, nth);
  const Place width = *nth;
  if (width < kNarrowestProse || width > widest || (widths.size() < 2 && width < kNarrowestWrap)) return 0;
  size_t open = 0, full = 0;
  for (const LineEnd& line : lines) {
    if (line.breaks != breaks || !is_open(text, line)) continue;
    ++open, full += line.hyphen != Hyphen::none || is_full(text, line, width);
  }
  return 5 * count_wider(width) <= std::ssize(lines) && 3 * full >= 2 * open ? width : 0;
}

// Whether the line was ended only to keep to the width. A full line that began an item may be all of that item.
bool is_wrapped(Chars text, const LineEnd& line, Place width) {
  if (line.goes_on) return true;
  if (starts_item(text, line.gap.end) || line.width > width + kLongWord || !is_full(text, line, width)) return false;
  return !(starts_item(text, line.first) && text.upper(line.gap.end) && text.lower(line.gap.end + 1));
}

}  // namespace

void unwrap_lines(Chars text, const Survey& survey, Rewriting& out) {
  std::vector<LineEnd> lines = line_ends(text, survey.newlines);
  const auto count = [&](int breaks) { return std::ranges::count(lines, breaks, &LineEnd::breaks); };
  const int spacing = count(2) > 2 * count(1) ? 2 : 1;
  Hyphenation hyphenation(text);
  bool is_hyphenated = false;
  for (LineEnd& line : lines) {
    if (line.breaks <= spacing) line.hyphen = hyphen_at(text, line, hyphenation);
    is_hyphenated |= line.hyphen == Hyphen::divides;
  }
  // The sentence rules read ordinary wrapping as it stands.
  const Place width =
      wrapping_width(text, lines, spacing, spacing == 2 || is_hyphenated ? kWidestWrap : kNarrowestWrap - 1);

  for (const LineEnd& line : lines) {
    const bool is_spacing = width > 0 && line.breaks == spacing;
    if (line.hyphen != Hyphen::none && (is_spacing || line.breaks == 1)) {
      const bool drops_hyphen = line.hyphen == Hyphen::divides && text[line.gap.start - 1] == U'-';
      out.replace(line.gap.start - drops_hyphen, line.gap.end, {});
    } else if (is_spacing && is_wrapped(text, line, width)) {
      out.replace(line.gap.start, line.gap.end, U" ");
    } else if (is_spacing && spacing == 2) {
      out.replace(line.gap.start, line.gap.end, U"\n");
    }
  }
}

}  // namespace seqlab
