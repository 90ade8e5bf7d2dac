// One key for all the ways of writing a date, such as "02/14/1986", "1986-02-14" and "14th of Feb 86".
#pragma once

#include <vector>

#include "deid/note.hpp"

namespace seqlab {

struct DateKey {
  uint64_t key;  // the same whichever of the day and the month comes first, and in any century
  Place stop;    // the word after the date's last
  bool has_year;
};

// The keys of a date that starts with this word: with its year, and of its day and month alone. Unless the text
// `is_date` for certain, two bare numbers have no key where they look like a score, a dose or a range.
std::vector<DateKey> date_keys(const Note& note, Place first, bool is_date);

}  // namespace seqlab
