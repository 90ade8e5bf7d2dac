// Phone numbers, and those of social security, Medicare and the NHS.
#include <optional>

#include "deid/date_keys.hpp"
#include "deid/fixed_forms.hpp"

namespace seqlab {
namespace {

constexpr Place kNearWords = 8;
constexpr size_t kMostDigits = 15;  // of an international phone number

// Groups of digits from one word on, such as "(617) 555-0134".
struct Chain {
  const Note& note;
  Place first;
  bool is_named = false;  // the words before it say what it is, so it may be parted in any way

  size_t size(Place group) const { return note.letters(first + group).size(); }
  std::u32string_view gap(Place group) const { return note.gap(first + group); }

  bool has_sizes(std::initializer_list<size_t> sizes) const {
    for (Place group = 0; size_t wanted : sizes) {
      if (size(group) != wanted || (group > 0 && !note.continues_chain(first + group))) return false;
      ++group;
    }
    return is_one_number(sizes.size());
  }

  // Whether these groups are parted as those of one number are, and not as results such as "884 (537) 1037.5".
  bool is_one_number(Place groups) const {
    const bool is_international = note.text[note[first].start - 1] == U'+' || note.letters(first) == U"1";
    for (Place group = 1; group < groups; ++group) {
      const bool may_have_bracket = is_international ? group <= 2 : group == 1 && gap(1).starts_with(U')');
      if (!may_have_bracket && gap(group).find_first_of(U"()") != std::u32string_view::npos) return false;
      if (group > 1 + is_international && (gap(group) == U".") != (gap(group - 1) == U".") &&
          !gap(group - 1).starts_with(U')'))
        return false;
    }
    return true;
  }

  // Whether only blanks part its groups, as they do a few results.
  bool may_be_row(Place groups) const {
    for (Place group = 1; group < groups; ++group) {
      if (!note.follows(first + group)) return false;
    }
    return groups > 1;
  }

  // Whether it opens with a decimal or a date that other numbers follow, as "7.41 38 102" and "03-02-2024 1430" do.
  bool opens_with_other_value() const {
    if (size(0) == 1 && gap(1) == U"." && gap(2) != U".") return true;
    const auto is_whole = [&](const DateKey& date) { return date.has_year && date.stop == first + 3; };
    return gap(3) != gap(1) && std::ranges::any_of(date_keys(note, first, false), is_whole);
  }

  // Whether it is a North American number in two groups, as "(617) 5550134" and HL7's "617^5550134" are.
  bool is_phone_in_two() const {
    if ((size(0) != 3 && size(0) != 6) || size(0) + size(1) != 10 || !note.is_number(first + 1)) return false;
    const std::u32string_view digits = note.spelling.of(first, first + 2);
    return digits[0] >= U'2' && digits[3] >= U'2' && note.follows(first + 1, U"-)^/");
  }

  // Whether further numbers stand beside such groups, as in a longer row of results.
  bool is_in_row(Place groups) const {
    if (!may_be_row(groups)) return false;
    const auto goes_on = [&](Place word) { return note.continues_chain(word) && note.gap(word) == U" "; };
    return goes_on(first) || goes_on(first + groups);
  }

  // The number of groups that make up at least `least` digits and at most `most`, or 0.
  Place groups_within(size_t least, size_t most, size_t smallest_group = 1) const {
    size_t digits = 0;
    Place groups = 0;
    for (; groups == 0 || note.continues_chain(first + groups); digits += size(groups++)) {
      const bool is_apart = digits >= least && gap(groups).find(U'\n') != std::u32string_view::npos;
      if (digits + size(groups) > most || size(groups) < smallest_group || is_apart ||
          !(is_named || is_one_number(groups + 1)))
        break;
    }
    return digits >= least ? groups : 0;
  }

  // The check digit of an NHS number.
  bool passes_modulus_11(Place groups) const {
    uint32_t sum = 0, weight = 10;
    for (char32_t digit : note.spelling.of(first, first + groups)) sum += weight-- * (digit - U'0');
    return sum % 11 == 0;
  }
};

struct Match {
  Place groups;
  Form form;
  bool is_uncertain = false;
};

// What the words before a number call it, as in "NHS no. 943...".
std::optional<Form> named_form(const Note& note, Place word) {
  for (Place cue = word, steps = 0; steps < 4 && (cue = note.label_of(cue, U".#+/_")) >= 0; ++steps) {
    if (note.is(cue, Cue::phone)) return Form::phone;
    if (note.is(cue, Cue::social_security)) return Form::social_security;
    if (note.is(cue, Cue::health_plan)) return Form::health_plan;
    if (note.is(cue, Cue::health_service)) return Form::health_service;
    if (!note.is(cue, Cue::before_number)) break;
  }
  return {};
}

std::optional<Match> match_by_form(const Chain& chain) {
  const Note& note = chain.note;
  const Place start = note[chain.first].start;
  if (note.text[start - 1] == U'+' && note.text[start] != U'0') {
    if (const Place groups = chain.groups_within(10, kMostDigits)) return Match{groups, Form::phone};
  }
  if (chain.has_sizes({3, 2, 4}) && chain.gap(1) == chain.gap(2) && !chain.is_in_row(3))
    return Match{3, Form::social_security};
  if (note.letters(chain.first) == U"1" && chain.has_sizes({1, 3, 3, 4}) && chain.gap(1) != U" ") {
    return Match{4, Form::phone};
  }
  if (note.text[start] == U'0') {  // as numbers are dialled within Britain and most other countries
    if (const Place groups = chain.groups_within(10, 11, 3)) return Match{groups, Form::phone};
  }
  const Place groups = chain.size(0) == 10 ? 1 : chain.has_sizes({3, 3, 4}) ? 3 : 0;
  if (groups && chain.passes_modulus_11(groups) && (groups == 1 || chain.gap(1) == U" ")) {
    return Match{groups, Form::health_service};
  }
  if (groups == 1 || (groups && !chain.is_in_row(3))) return Match{groups, Form::phone};
  // Many codes have nine digits too, so a bare social security number must be called one nearby.
  for (Place near = chain.first - kNearWords; chain.size(0) == 9 && near <= chain.first + kNearWords; ++near) {
    if (note.is(near, Cue::social_security)) return Match{1, Form::social_security};
  }
  if (chain.size(0) == 11 && note.text[start] == U'1') return Match{1, Form::phone};
  const bool has_slash = chain.size(0) == 3 && chain.gap(1) == U"/" && note.is_number(chain.first + 1);
  if (has_slash && Chain{note, chain.first + 1}.has_sizes({3, 4}) && chain.gap(2) == U"-") return Match{3, Form::phone};
  if (chain.is_phone_in_two()) return Match{2, Form::phone};
  return {};
}

std::optional<Match> match(const Note& note, Place word) {
  const Chain chain{note, word};
  const std::optional<Match> by_form = match_by_form(chain);
  const Place long_enough = Chain{note, word, true}.groups_within(9, kMostDigits);
  if (!by_form && (!long_enough || chain.opens_with_other_value())) return {};
  if (const std::optional<Form> named = named_form(note, word))
    return Match{by_form ? by_form->groups : long_enough, *named};
  if (!by_form) return {};
  // Decimals, and rising doses such as "250-500-1000 mg", are none.
  const Place last = word + by_form->groups - 1;
  const bool is_fraction = note.gap(word) == U"." && note.is_number(word - 1) && by_form->groups == 1;
  if (is_fraction || (note.letters(last).back() == U'0' && note.has_unit(last))) return {};
  const bool has_plus = note.text[note[word].start - 1] == U'+';
  return Match{by_form->groups, by_form->form, !has_plus && chain.may_be_row(by_form->groups)};
}

// The end of a Medicare number such as "1EG4-TE5-MK73" that starts here, or 0.
Place medicare_end(Chars text, Place at) {
  if (text.alphanumeric(at - 1) || text[at] == U'0') return 0;
  for (const char step : std::string_view("9AX9-AX9-AA99")) {
    const bool is_digit = text.digit(at), is_letter = fold_case(text[at]) - U'a' < 26;
    if (step == '-') {
      at += text[at] == U'-' || text[at] == U' ';
    } else if (step == '9' ? is_digit : step == 'A' ? is_letter : is_digit || is_letter) {
      ++at;
    } else {
      return 0;
    }
  }
  return text.alphanumeric(at) ? 0 : at;
}

}  // namespace

void find_numbers(const Note& note, FixedForms& found) {
  const Chars text = note.text;
  for (Place word = 0; word < note.size(); ++word) {
    if (!note[word].is_number) continue;
    Place start = note[word].start;
    if (const Place end = medicare_end(text, start)) found.push_back({token_of(start, end), Form::health_plan});
    const std::optional<Match> matched = match(note, word);
    if (!matched) continue;
    start -=
        text[start - 1] == U'+' || (text[start - 1] == U'(' && matched->groups > 1 && text[note[word].end] == U')');
    word += matched->groups - 1;
    const std::u32string_view next = note.letters(word + 1);
    if ((next == U"x" || next == U"ext" || next == U"extension") && note.follows(word + 1, U",") &&
        note.is_number(word + 2) && note.follows(word + 2, U".")) {
      word += 2;
    } else if (next.size() == 1 && note.gap(word + 1).empty() && text.upper(note[word + 1].start)) {
      ++word;  // Medicare's older numbers are a social security number and a letter
    }
    found.push_back({token_of(start, note[word].end), matched->form, matched->is_uncertain});
  }
}

}  // namespace seqlab
