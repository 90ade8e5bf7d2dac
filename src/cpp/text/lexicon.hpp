// The English and Spanish words that bear on where a sentence ends, and on whether a hyphen is real.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace seqlab {

// A word may have several roles, so each is a bit.
enum WordRole : uint16_t {
  kConnective = 1,       // "vs.": never ends a sentence
  kTitle = 2,            // "Dr.": never does if it is capitalised; "MR." and "ms." count as abbreviations
  kAbbreviation = 4,     // "approx.": does only before a starter or a list item
  kNumbered = 8,         // "Fig.": does not before a number
  kTrailing = 16,        // "mg.", "etc.": does only before a capital or a list item
  kStarter = 32,         // "The": a capital on it shows that a sentence starts
  kLinking = 64,         // "with": a line that ends on it goes on
  kPrefix = 128,         // "un": the rest of its word follows with no hyphen
  kSuffix = 256,         // "ing": is no word by itself
  kCompoundStart = 512,  // "well": a real hyphen follows it
  kCompoundEnd = 1024,   // "induced": a real hyphen comes before it
  kAnyShortForm = kConnective | kTitle | kAbbreviation | kNumbered | kTrailing,
};

struct WordList {
  const char* name;
  WordRole role;
  std::u32string_view words;  // case-folded, each followed by a blank
};

extern const std::array<WordList, 11> kWordLists;

// The roles of a word in any case, or 0.
unsigned roles_of(std::u32string_view word);

}  // namespace seqlab
