// Letters without their accents, which notes in capitals often leave out.
#pragma once

#include "text/unicode.hpp"

namespace seqlab {

inline bool is_accent(char32_t c) { return c - kFirstMark < 0x70; }

// The letter that a Latin, Greek or Cyrillic one is composed from. Any other character stays as it is.
char32_t without_accents(char32_t c);

}  // namespace seqlab
