// What the start of a line, and the white space before it, tell of a note's layout.
#pragma once

#include "text/chars.hpp"

namespace seqlab {

// What lies between two tokens: nothing, or blanks.
struct Gap {
  Place start, end;
};

// Text is usually wrapped at a width between these two.
inline constexpr Place kNarrowestWrap = 45, kWidestWrap = 140;

// CRLF counts once. A form feed counts as kNewPage, and so do that many breaks or more.
inline constexpr int kNewPage = 3;
int count_line_breaks(Chars text, Gap gap);

// Whether the line up to `end` has a word such as "The". If not, a lower-case letter after it means little.
bool uses_capitals(Chars text, Place end);

// "1. ", "12) ", "(3) ", "b. " or "B) ". "B. " is more often an initial.
bool is_list_number(Chars text, Place start);

// A list's number or a bullet.
bool is_list_item(Chars text, Place start);

// "Date of birth:", but not "at 10:30" or "see http://".
bool is_field(Chars text, Place start);

// Whether a line that starts here begins a list's item or a form's field.
inline bool starts_item(Chars text, Place start) {
  return is_list_item(text, start) || (!text.lower(start) && is_field(text, start));
}

}  // namespace seqlab
