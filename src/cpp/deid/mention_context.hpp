// Whether words that spell a hidden value are that value, or an ordinary word, a dose or a score that looks like it.
#pragma once

#include "deid/note.hpp"

namespace seqlab {

// What kind of value a span holds, and so what of it is looked for. The numbers are those of seqlab.deid.kinds.
enum class Repeat : uint8_t { nothing, whole, name, place, code, date };

// What is unclear is hidden, but must not get a surrogate.
enum class Verdict : uint8_t { other_word, unclear, sure };

// One spelling of a value, or of a part of it.
struct Phrase {
  uint32_t label;
  Repeat repeat;
  size_t num_words = 1;
  char32_t separator = 0;  // between the first two words, if all are numbers
  bool is_lower = false;   // the value itself is in lower case, so a mention's case tells nothing
  bool is_pair = false;    // two words of a name, in any order
  bool is_guess = false;
  bool has_honorific = false;  // all but its first word is one, and stays

  bool operator==(const Phrase&) const = default;
};

// Whether the words beside the numbers [first, stop) name what they measure, as in "pain of 5/10".
bool is_measured(const Note& note, Place first, Place stop);

// For the words [first, stop), which count as `num_words` when those that are glued together count once.
Verdict judge(const Note& note, Place first, Place stop, size_t num_words, const Phrase& phrase);

}  // namespace seqlab
