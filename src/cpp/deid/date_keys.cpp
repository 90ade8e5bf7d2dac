#include "deid/date_keys.hpp"

#include "deid/mention_context.hpp"

namespace seqlab {
namespace {

constexpr uint32_t kNoYear = 100;

struct Field {
  uint32_t value;
  size_t digits;  // 0 for a month's name
  Place word;
};

bool is_year(uint32_t value) { return value >= 1800 && value < 2200; }

// Whether these two numbers may be a day and a month, as in "3/20" and "on 3-20", but not in "pain 3/10".
bool may_be_bare_date(const Note& note, Place first) {
  const std::u32string_view sign = note.gap(first + 1);
  const auto is_joined = [&](Place word) {
    return note.is_number(word - 1) && note.is_number(word) && (note.gap(word) == sign || note.gap(word) == U".");
  };
  if (sign.size() != 1 || !is_one_of(sign[0], U"/-.") || is_joined(first) || is_joined(first + 2)) return false;
  if (note.is(first - 1, Cue::before_date) && note.follows(first)) return sign == U"/" || !note.has_unit(first + 1);
  const bool may_be_score = note.is(first + 1, Cue::top_score) && note.value(first) <= note.value(first + 1);
  return sign == U"/" && !note.has_unit(first + 1) && !(may_be_score && is_measured(note, first, first + 2));
}

// Whether this year belongs to what stands before it, as in "in 2023. March 20" and "03/20/2023 March 20".
bool closes_something(const Note& note, Place year) {
  const std::u32string_view after = note.gap(year + 1);
  const bool ends_date = note.is_number(year - 1) && note.gap(year).size() == 1 && is_one_of(note.gap(year)[0], U"/-.");
  return after.find_first_of(U"\n\r") != after.npos || (after.starts_with(U'.') && after.size() > 1) ||
         (ends_date && note.follows(year + 1));
}

}  // namespace

std::vector<DateKey> date_keys(const Note& note, Place first, bool is_date) {
  std::vector<DateKey> keys;
  const auto add = [&](uint32_t a, uint32_t b, uint32_t year, Place last) {
    const uint32_t low = std::min(a, b), high = std::max(a, b);
    if (low < 1 || low > 12 || high > 31) return false;
    keys.push_back({mix(mix(low, high), year), last + 1, year != kNoYear});
    return true;
  };
  // HL7 writes the hours, minutes and seconds straight after the day.
  if (const size_t digits = note.letters(first).size();
      digits >= 8 && digits <= 14 && digits % 2 == 0 && note.is_number(first)) {
    uint32_t all = 0;
    for (char32_t digit : note.letters(first).substr(0, 8)) all = 10 * all + (digit - U'0');
    if (!is_year(all / 10000) || !add(all / 100 % 100, all % 100, all / 10000 % 100, first)) {
      if (is_year(all % 10000)) add(all / 1000000, all / 10000 % 100, all % 100, first);
    }
    return keys;
  }

  Field fields[3];
  size_t size = 0, names = 0;
  for (Place word = first; size < 3 && word < first + 7 && (word == first || note.follows(word, U"/-.,'")); ++word) {
    if (note.is_number(word)) {
      fields[size++] = {note.value(word), note.letters(word).size(), word};
    } else if (const uint32_t month = note.cues.month(note.letters(word))) {
      fields[size++] = {month, 0, word}, ++names;
    } else if (word == first || !note.is(word, Cue::in_date)) {
      break;
    }
  }
  if (size < 2) return keys;
  const auto is_small = [&](size_t at) { return fields[at].digits <= 2; };
  const auto is_named = [&](size_t at) { return (fields[at].digits == 0) != (fields[at + 1].digits == 0); };
  const std::u32string_view sign = note.gap(first + 1);
  const bool is_punctuated =
      names == 0 && sign.size() == 1 && is_one_of(sign[0], U"/-.") && note.gap(first + 2) == sign;
  const bool starts_with_year = size == 3 && fields[0].digits == 4 && is_year(fields[0].value) &&
                                !sign.starts_with(U',') && (is_date || !closes_something(note, first));
  const size_t day = starts_with_year, year = starts_with_year ? 0 : 2;
  if (!is_small(day) || !is_small(day + 1)) return keys;
  const bool has_year =
      size == 3 && (fields[year].digits == 2 || (fields[year].digits == 4 && is_year(fields[year].value)));
  if (has_year && (is_named(day) || is_punctuated || is_date)) {
    add(fields[day].value, fields[day + 1].value, fields[year].value % 100, fields[2].word);
  }
  // In lower case, "may" and "dec" are mostly other words.
  const Place last = fields[day + 1].word, name = fields[day].digits ? last : fields[day].word;
  const bool is_plain =
      is_named(day) && !note.has_unit(last) && !(note[name].is_lower && note.letters(name).size() == 3);
  const bool is_bare = last == first + 1 && fields[0].digits && fields[1].digits && may_be_bare_date(note, first);
  if (is_date || is_plain || is_bare) add(fields[day].value, fields[day + 1].value, kNoYear, last);
  return keys;
}

}  // namespace seqlab
