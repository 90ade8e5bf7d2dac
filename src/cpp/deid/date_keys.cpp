#include "deid/date_keys.hpp"

namespace seqlab {
namespace {

constexpr uint32_t kNoYear = 100;

struct Field {
  uint32_t value;
  size_t digits;  // 0 for a month's name
  Place word;
};

bool is_year(uint32_t value) { return value >= 1800 && value < 2200; }

}  // namespace

std::vector<DateKey> date_keys(const Note& note, Place first, bool is_date) {
  std::vector<DateKey> keys;
  const auto add = [&](uint32_t a, uint32_t b, uint32_t year, Place last) {
    const uint32_t low = std::min(a, b), high = std::max(a, b);
    if (low < 1 || low > 12 || high > 31) return false;
    keys.push_back({mix(mix(low, high), year), last + 1, year != kNoYear});
    return true;
  };
  if (const uint32_t all = note.value(first); note.letters(first).size() == 8 && note.is_number(first)) {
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
  const bool starts_with_year =
      size == 3 && fields[0].digits == 4 && is_year(fields[0].value) && !sign.starts_with(U',');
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
  if (is_date || is_plain) add(fields[day].value, fields[day + 1].value, kNoYear, last);
  return keys;
}

}  // namespace seqlab
