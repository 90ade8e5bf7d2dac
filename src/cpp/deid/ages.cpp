// Ages over 89, in digits or in English or Spanish words.
#include "deid/fixed_forms.hpp"

namespace seqlab {
namespace {

constexpr uint32_t kYoungest = 90, kOldest = 125;
constexpr std::u32string_view kNumberStarts[] = {U"nine", U"nove", U"hund", U"cien"};

// The last word of a number from 90 on that starts with this word, or -1.
Place number_end(const Note& note, Place word) {
  if (note[word].is_number) {
    const bool is_part = note.is_number(word - 1) && note.gap(word).size() == 1 && is_one_of(note.gap(word)[0], U".,/");
    if (is_part || note.letters(word).size() > 3 || note.value(word) - kYoungest > kOldest - kYoungest) return -1;
    return word + (note.gap(word + 1) == U"." && note.value(word + 1) < 10);
  }
  const std::u32string_view letters = note.letters(word);
  // Looking at the first letters spares hashing nearly every word.
  const auto starts_so = [&](std::u32string_view start) {
    return letters[0] == start[0] && letters.starts_with(start);
  };
  if (letters.size() < 4 || std::ranges::none_of(kNumberStarts, starts_so)) return -1;
  if (!note.is(word, Cue::ninety) && !note.is(word, Cue::hundred)) return -1;
  const Place next = word + 1 + (note.letters(word + 1) == U"and" || note.letters(word + 1) == U"y");
  return note.is(next, Cue::small_number) && note.follows(word + 1, U"-") && note.follows(next, U"-") ? next : word;
}

// "92F" opens many a note, but "98F" may be a temperature.
bool is_with_initial_of_sex(const Note& note, Place first, Place next) {
  const char32_t initial = note.text[note[next].start];
  if (note.letters(next).size() != 1 || (initial != U'M' && initial != U'F')) return false;
  const std::u32string_view gap = note.gap(first);
  const bool opens = gap.find_first_of(U"\n\r.:,") != gap.npos || note.is(first - 1, Cue::opens_age);
  const bool may_be_fever = initial == U'F' && note.value(first) >= 95;
  return opens && !note.is(first - 1, Cue::measure) && (!may_be_fever || note.is(next + 1, Cue::after_age));
}

// "95-year-old", "95 y/o", "95 male" or "95th birthday".
bool has_cue_after(const Note& note, Place first, Place next) {
  if (!note.follows(next, U"-")) return false;
  const std::u32string_view letters = note.letters(next), following = note.letters(next + 1);
  if (letters == U"y") return note.gap(next).empty() || following == U"o" || following == U"old";
  if (note.is(next, Cue::years)) return following != U"ago";
  return note.is(next, Cue::years_old) || note.is(next, Cue::sex) || letters == U"birthday" ||
         (note.is(next, Cue::in_date) && following == U"birthday") || is_with_initial_of_sex(note, first, next);
}

// "aged 95", "at the age of 95", "age in years: 95", "died at 95", "she is 95." or "in her late 90s".
bool has_cue_before(const Note& note, Place first, Place last) {
  const Place end = note[last].end;
  if (!note.follows(first, U":：=()-") || note.has_unit(last) || (note.text[end] == U'/' && note.text.digit(end + 1)))
    return false;
  const std::u32string_view before = note.letters(first - 1), earlier = note.letters(first - 2);
  if (note.is(first - 1, Cue::age) || (note.is(first - 1, Cue::link) && note.is(first - 2, Cue::age))) return true;
  if (note.is(first - 1, Cue::years)) return note.is(first - 2 - (earlier == U"in"), Cue::age);
  if (before == U"at") return earlier == U"died";
  if (before == U"is" || before == U"was") {
    return (earlier == U"she" || earlier == U"he") && (is_one_of(note.text[end], U".,;") || note.text.newline(end));
  }
  const bool is_decade = note.letters(last + 1) == U"s" || note.letters(last) == U"nineties";
  const bool is_part_of_it = before == U"early" || before == U"mid" || before == U"late";
  const std::u32string_view whose = is_part_of_it ? earlier : before;
  return is_decade && (whose == U"her" || whose == U"his" || whose == U"their");
}

}  // namespace

void find_ages(const Note& note, FixedForms& found) {
  for (Place word = 0; word < note.size(); ++word) {
    const Place last = number_end(note, word);
    if (last < 0) continue;
    const bool has_one =
        note.is(word, Cue::hundred) && (note.letters(word - 1) == U"one" || note.letters(word - 1) == U"a");
    const Place first = word - (has_one && note.follows(word, U"-"));
    if (has_cue_after(note, first, last + 1) || has_cue_before(note, first, last)) {
      found.push_back({{note[first].start, note[last].end}, Form::age});
    }
  }
}

}  // namespace seqlab
