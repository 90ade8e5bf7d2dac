#include "text/sentences.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "text/lexicon.hpp"
#include "text/punctuation.hpp"

namespace seqlab {
namespace {

constexpr Place kNowhere = -1;
constexpr Place kLongestContext = 24;
constexpr Place kPlainWord = 5;  // letters

// The stop that only quotes and brackets part from `end`.
Place find_stop(Chars text, Place end) {
  for (int closers = 0; closers <= kMaxClosers; ++closers) {
    const char32_t c = text[--end];
    if (is_stop(c)) return end;
    if (!is_closer(c)) break;
    if (is_closing_bracket(c) && text.space(end - 1)) --end;
  }
  return kNowhere;
}

// Looks back no further than it takes to see that the line is not wrapped.
Place line_start(Chars text, Place end) {
  Place at = end;
  while (end - at <= kWidestWrap && !text.newline(at - 1)) --at;
  return at;
}

// "The" or "A", but not "THE", "A." or "An-Li".
bool is_starter(Chars text, Place start) {
  if (!text.upper(start)) return false;
  const Place end = text.word_end(start);
  const bool capitalised = end == start + 1 ? text.space(end) && text.lower(end + 1)
                                            : text.lower(start + 1) && (text.blank(end) || text[end] == U',');
  return capitalised && roles_of(text.slice(start, end)) & kStarter;
}

// Whether the full stop belongs to the number of a list item, at the start of a line or in running text.
bool follows_list_number(Chars text, Place stop) {
  const Place start = text.letter(stop - 1) ? stop - 1 : text.number_start(stop);
  if (start == stop || !text.blank(start - 1) || !is_list_number(text, start)) return false;
  const Place before = text.run_start<&Chars::space>(start) - 1;
  if (text.newline(before)) return true;
  if (!text.digit(start)) return false;
  if (text[before] == U':') return text.slice(start, stop) == U"1";
  return text[before] == U'.' && !(roles_of(text.slice(text.word_start(before), before)) & kNumbered);
}

// The roles of the word before a full stop, by the lexicon or else by its form.
unsigned roles_before(Chars text, Place stop) {
  const Place start = text.word_start(stop);
  if (start == stop) return text[stop - 1] == U'/' && fold_case(text[stop - 2]) == U'c' ? kConnective : 0;  // calle
  if (text[start - 1] == U'.' && is_inner_stop(text, start - 1)) {
    return roles_of(text.slice(text.word_start(start - 1), stop)) | kAbbreviation;
  }
  if (stop - start == 1) {
    const bool in_unit = text.digit(start - 1) || is_one_of(text[start - 1], U"/°'");
    if (in_unit) return 0;
    return text.upper(start) ? kAbbreviation : kTrailing;
  }
  const unsigned roles = roles_of(text.slice(start, stop)) & kAnyShortForm;
  if (!(roles & kTitle)) return roles;
  return text.upper(start) && !text.upper(start + 1) ? kConnective : kAbbreviation;
}

// Whether a sentence must go on after this stop, even over a line break.
bool stop_leads_on(Chars text, Place stop) {
  return text[stop] == U'.' && (roles_before(text, stop) & kConnective || follows_list_number(text, stop));
}

// "pain.The patient", where a blank was lost.
bool is_glued_break(Chars text, Place stop) {
  return text.lower(stop - 1) && is_starter(text, stop + 1) && !follows_short_form(text, stop);
}

bool full_stop_ends(Chars text, Place stop, Place next, Place first_letter) {
  const unsigned roles = roles_before(text, stop);
  if (roles & kConnective || follows_list_number(text, stop)) return false;
  if (roles & kNumbered && (text.digit(first_letter) || text.lower(first_letter))) return false;
  if (roles && text.digit(next) && is_list_number(text, next)) return true;
  if (roles & kAbbreviation) return is_starter(text, first_letter);
  if (roles & kTrailing) return text.upper(first_letter);
  if (!text.lower(first_letter)) return true;
  // A short word may be an unknown abbreviation, unless the next is one like "mRNA" or "p53".
  const Place size = stop - text.word_start(stop);
  const Place after = text.run_end<&Chars::lower>(first_letter);
  return size == 0 || size > 4 || text.upper(after) || text.digit(after) || !uses_capitals(text, stop);
}

bool stop_ends(Chars text, Place stop, Gap gap) {
  const char32_t next = text[gap.end];
  const bool touches = gap.start == gap.end;
  if (touches && !is_sure_stop(text[stop])) return gap.start == stop + 1 && is_glued_break(text, stop);
  if (is_stop(next) || is_one_of(next, U",;:") || (touches ? is_closer(next) : is_closing_bracket(next))) {
    return false;
  }
  if (is_sure_stop(text[stop])) return true;
  Place first_letter = gap.end;
  while (first_letter - gap.end < 2 && is_opener(text[first_letter])) ++first_letter;
  if (text[stop] == U'.' && text[stop - 1] != U'.') return full_stop_ends(text, stop, gap.end, first_letter);
  return !text.lower(first_letter) || !uses_capitals(text, stop);
}

// Whether a stop is unlike those inside names and addresses, which follow numbers, short words or capitalised ones.
bool is_plain_end(Chars text, Place stop) {
  const Place start = text.word_start(stop);
  return is_sure_stop(text[stop]) || (stop - start >= kPlainWord && !(text.upper(start) && text.lower(start + 1)));
}

// Whether the line stops on something that needs more after it.
bool line_leads_on(Chars text, Place end) {
  if (is_one_of(text[end - 1], U",(/&")) return true;
  if (text[end - 1] == U'-') return text.letter(end - 2);
  return roles_of(text.slice(text.word_start(end), end)) & kLinking;
}

bool is_unwrapped_line(Chars text, Place start) {
  for (Place at = start; at - start <= kWidestWrap; ++at) {
    if (text.newline(at)) return false;
  }
  return true;
}

// For a single line break that no stop has settled: does it end a sentence, or only wrap it?
bool line_ends(Chars text, Place stop, Gap gap) {
  const Place next = gap.end;
  if (starts_item(text, next)) return true;
  const Place start = line_start(text, gap.start);
  const Place width = gap.start - start;
  // A wrapped line had no room for the next word.
  const bool has_room = width + 1 + text.word_end(next) - next < kNarrowestWrap;
  if (text.lower(next) && uses_capitals(text, gap.start)) return has_room && text[gap.start - 1] == U':';
  if (stop == kNowhere ? line_leads_on(text, gap.start) : stop_leads_on(text, stop)) return false;
  if (has_room || width > kWidestWrap || is_unwrapped_line(text, next)) return true;
  // A full line that began an item ends it, unless the next is indented or looks like more of the same.
  const Place first = text.run_end<&Chars::space>(start);
  const bool starts_anew = (text.upper(next) && text.lower(next + 1)) || is_field(text, next);
  return starts_anew && !text.space(next - 1) && (is_list_item(text, first) || is_field(text, first));
}

// All of a break's context but whether a starter follows.
uint64_t hash_ending(Chars text, Gap gap) {
  uint64_t hash = mix(2 * std::min(count_line_breaks(text, gap), 2) + (gap.start == gap.end),
                      static_cast<uint64_t>(text.kind(gap.end)));
  Place at = gap.start - 1;
  for (; gap.start - at <= 4 && (text.kind(at) == CharKind::other || text.space(at)); --at) {
    hash = mix(hash, text[at]);
  }
  if (text.kind(at) == CharKind::ideograph) return mix(hash, text[at]);
  for (; gap.start - at <= kLongestContext && text.alphanumeric(at); --at) {
    hash = mix(hash, text.digit(at) ? U'0' : fold_case(text[at]));
  }
  if (!text.digit(at + 1)) return hash;
  // A number's shape says little, so tell "Calle Mayor, 12." from "on day 12." and "3.12." as well.
  at -= text.space(at);
  if (text.letter(at)) return mix(hash, text.upper(text.word_start(at + 1)));
  return mix(hash, text.kind(at) == CharKind::other ? text[at] : U' ');
}

}  // namespace

bool is_inner_stop(Chars text, Place stop) {
  const auto is_short = [](Place size) { return size == 1 || size == 2; };
  return is_short(text.word_end(stop + 1) - stop - 1) && is_short(stop - text.word_start(stop));
}

bool follows_short_form(Chars text, Place stop) { return roles_before(text, stop) != 0; }

bool ends_sentence(Chars text, Gap gap, Rule rule) {
  const int line_breaks = count_line_breaks(text, gap);
  if (rule == Rule::liu2017) return line_breaks > 0 || is_ascii_stop(text[gap.start - 1]);
  if (line_breaks >= 2) return true;
  const Place stop = find_stop(text, gap.start);
  if (rule == Rule::cautious) return stop != kNowhere && is_plain_end(text, stop) && stop_ends(text, stop, gap);
  if (stop != kNowhere && stop_ends(text, stop, gap)) return true;
  return line_breaks == 1 && line_ends(text, stop, gap);
}

uint64_t hash_context(Chars text, Gap gap) { return mix(hash_ending(text, gap), is_starter(text, gap.end)); }

bool has_context_in(const FlatMap& contexts, Chars text, Gap gap) {
  if (!contexts.size()) return false;
  // Nearly every break misses both ways, which spares looking up the next word.
  const uint64_t ending = hash_ending(text, gap);
  return (contexts.contains(mix(ending, false)) || contexts.contains(mix(ending, true))) &&
         contexts.contains(hash_context(text, gap));
}

}  // namespace seqlab
