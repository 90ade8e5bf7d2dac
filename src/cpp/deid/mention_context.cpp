#include "deid/mention_context.hpp"

#include <span>

#include "text/folding.hpp"
#include "text/scripts.hpp"

namespace seqlab {
namespace {

using enum Verdict;

constexpr size_t kLongestAmount = 6;  // digits
constexpr Place kLongestClause = 40;  // words
constexpr Place kLongestTerm = 3;     // words after a name

bool has_any(std::u32string_view gap, std::u32string_view signs) { return gap.find_first_of(signs) != gap.npos; }

Verdict judge_number(const Note& note, Place first, Place stop, const Phrase& phrase) {
  const size_t digits = note.spelling.of(first, stop).size();
  if (digits > kLongestAmount ||
      (stop - first == 3 && note.gap(first + 1) == note.gap(first + 2) && digits >= kLongNumber))
    return sure;
  if (note.has_unit(stop - 1)) return other_word;
  if (digits >= kLongNumber) return sure;

  const auto is_joined = [&](Place word) {
    const std::u32string_view gap = note.gap(word);
    return note.is_number(word - 1) && note.is_number(word) &&
           (gap == U"." || (gap == U"/" && stop - first == 1 && phrase.repeat != Repeat::date));
  };
  if (stop - first > 1 && note.gap(first + 1)[0] != phrase.separator) return other_word;
  if (phrase.repeat == Repeat::date && note.is(first - 1, Cue::before_date) && note.follows(first)) return sure;
  if (is_joined(first) || is_joined(stop)) return other_word;
  return is_measured(note, first, stop) ? other_word : unclear;
}

// After a stop, a colon, a comma or a bullet, a capital says nothing of a word.
bool opens_clause(const Note& note, Place word) {
  return has_any(note.gap(word), U".?!:;,()[-*•\"\n\r\t") || note.gap(word).size() > 1;
}

// Whether the sentence so far has a word such as "The". If not, its writer may leave names in lower case too.
bool follows_capitals(const Note& note, Place word) {
  for (Place at = word; at > 0 && word - at < kLongestClause; --at) {
    const std::u32string_view gap = note.gap(at);
    // A line that ends on a capitalised word or a number is a form's field more often than wrapped prose.
    if ((has_any(gap, U".?!") && gap.size() > 1) || (has_any(gap, U"\n\r") && !note[at - 1].is_lower)) break;
    if (note.is_capitalised(at - 1)) return true;
  }
  return false;
}

// "Mrs Do", but not "mild MR. No stenosis".
bool has_title(const Note& note, Place word) {
  if (!note.is(word - 1, Cue::title) || !note.follows(word, U".")) return false;
  return !has_any(note.gap(word), U".") || note.is_capitalised(word - 1) || !note.is_capitalised(word);
}

bool is_possessive(const Note& note, Place stop) { return note.gap(stop) == U"'" && note.letters(stop) == U"s"; }

// "Rose's room", "Rose said".
bool acts(const Note& note, Place stop) {
  return is_possessive(note, stop) || (note.gap(stop) == U" " && note.is(stop, Cue::verb_of_person));
}

// For a word such as "no", "he" or "will", which is a name only where that shows.
Verdict judge_grammar_word(const Note& note, Place word) {
  const bool is_lower = note[word].is_lower;
  if (is_lower && follows_capitals(note, word)) return other_word;
  if (has_title(note, word)) return is_lower ? unclear : sure;
  const bool is_numbered =
      note.letters(word) == U"no" && (note.is_number(word + 1) || note.gap(word + 1).starts_with(U':'));
  if (note.is_capitalised(word) && !opens_clause(note, word) && !is_numbered) return unclear;
  if (note.is(word, Cue::modal)) {
    const bool has_verb = note.follows(word + 1) && note.is(word + 1, Cue::base_verb);
    return has_verb || (note.gap(word) == U" " && note.is(word - 1, Cue::pronoun)) ? other_word : unclear;
  }
  return acts(note, word + 1) && !note.is(word, Cue::pronoun) ? unclear : other_word;
}

// Whether a noun such as "scale" ends the term that goes on with this word, as in "Beck Depression Inventory".
bool leads_to_thing(const Note& note, Place next) {
  for (Place word = next; word < next + kLongestTerm && note.follows(word, U"'-"); ++word) {
    if (word > next && has_any(note.gap(next), U"\n\r")) break;
    if (note.is(word, Cue::named_thing)) return true;
    const auto is = [&](Cue cue) { return note.is(word, cue); };
    if (note.is_number(word) || is(Cue::grammar) || is(Cue::modal) || is(Cue::verb_of_person)) break;
  }
  return false;
}

// Whether a result or a dose starts with this word, as in "Na 140" and "Allegra 180 mg". A date is neither.
bool is_amount(const Note& note, Place word) {
  const bool is_date = note.is_number(word + 2) && note.gap(word + 1) == note.gap(word + 2) && !note.follows(word + 1);
  return note.is_number(word) && note.letters(word).size() < kLongNumber && note.follows(word, U":=") &&
         !has_any(note.gap(word), U"\n\r") && !is_date;
}

// A very short name may be an abbreviation or an element, as "ED", "ANA", "III" and "Li" are.
bool may_be_abbreviation(const Note& note, Place word, Place stop) {
  const size_t size = note.spelling.of(word, stop).size();
  const bool is_short = size == 2 || (size == 3 && note.text.upper(note[stop - 1].end - 1));
  return is_short && note.text.upper(note[word].start) && !acts(note, stop);
}

Verdict judge_word(const Note& note, Place word, Place stop, const Phrase& phrase) {
  const std::u32string_view letters = note.spelling.of(word, stop);
  const auto is = [&](Cue cue) { return note.cues.has(letters, cue); };
  if (note.gap(stop) == U"'" && note.letters(stop) == U"t") return other_word;  // Don't
  if (stop == word + 1 && (is(Cue::grammar) || is(Cue::modal))) return judge_grammar_word(note, word);
  if (has_title(note, word)) return sure;
  const bool has_lost_capital = note[word].is_lower && !phrase.is_lower;
  if (has_lost_capital && (letters.size() == 2 || is(Cue::particle))) return other_word;  // Li is not "li"
  if (is(Cue::ordinary)) {
    // No noun follows in "spoke to rose about it", as one does in "with white sputum".
    const bool stands_alone =
        note.is(word - 1, Cue::before_person) && (!note.follows(stop, U"-") || note.is(stop, Cue::grammar));
    const bool is_person =
        stands_alone || acts(note, stop) || (note.is(word - 1, Cue::relation) && note.follows(word, U",(:"));
    return has_lost_capital && follows_capitals(note, word) && !is_person ? other_word : unclear;
  }
  const Place next = stop + is_possessive(note, stop);
  const bool names_thing = is(Cue::eponym) || leads_to_thing(note, next) ||
                           (phrase.repeat == Repeat::name && note.gap(word) == U" " && note.is(word - 1, Cue::article));
  return names_thing || has_lost_capital || may_be_abbreviation(note, word, stop) || is_amount(note, stop) ? unclear
                                                                                                           : sure;
}

// Any two letters of Han, Hangul or Thai may also be part of another word.
Verdict judge_letters(const Note& note, Place first, Place stop) {
  if (stop - first > 2 || !script_of(note.letters(first)[0])) return sure;
  const bool is_inside = first > 0 && note[first - 1].is_letter && note.gap(first).empty();
  return is_inside && script_of(note.letters(first)[0]) == kHangul ? other_word : unclear;
}

Verdict judge_phrase(const Note& note, Place first, Place stop, size_t num_words, const Phrase& phrase) {
  const auto words = std::span(note.spelling.words()).subspan(first, stop - first);
  if (std::ranges::all_of(words, &Spelling::Word::is_number)) return judge_number(note, first, stop, phrase);
  if (phrase.repeat == Repeat::whole) return sure;
  if (note[first].is_letter) return judge_letters(note, first, stop);
  if (std::ranges::any_of(words, &Spelling::Word::is_number)) return sure;
  if (num_words == 1) return judge_word(note, first, stop, phrase);
  if (phrase.is_pair && (!note.follows(first + 1, U",-'^") || has_any(note.gap(first + 1), U"\n\r"))) return other_word;
  // "good man" is not Goodman.
  const bool is_plain = note.is(first, Cue::ordinary) || note.is(first, Cue::grammar);
  if (num_words > phrase.num_words && is_plain) return note[stop - 1].is_lower ? other_word : unclear;
  return note.follows(stop, U"-") && note.is(stop, Cue::named_thing) ? unclear : sure;
}

}  // namespace

bool is_measured(const Note& note, Place first, Place stop) {
  Place before = first - 1;
  while (before > first - 3 && note.is(before, Cue::link) && note.follows(before)) --before;
  return (note.is(before, Cue::measure) && note.follows(first, U":=(")) ||
         (stop - first > 1 && note.is(stop, Cue::measure) && note.gap(stop) == U" ");
}

Verdict judge(const Note& note, Place first, Place stop, size_t num_words, const Phrase& phrase) {
  return std::min(judge_phrase(note, first, stop, num_words, phrase), phrase.is_guess ? unclear : sure);
}

}  // namespace seqlab
