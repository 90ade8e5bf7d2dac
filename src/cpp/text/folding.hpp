// The forms of a word that stand for many.
#pragma once

#include <algorithm>
#include <string>

#include "base/hash.hpp"
#include "text/unicode.hpp"

namespace seqlab {

constexpr size_t kLongNumber = 5;  // digits; years and doses are shorter

// Writes each long run of digits as zeros, so that it counts only by its shape.
inline void mask_long_numbers(std::u32string& word) {
  for (size_t end = 0, run = 0; end <= word.size(); ++end) {
    if (end < word.size() && char_kind(word[end]) == CharKind::digit) {
      ++run;
      continue;
    }
    if (run >= kLongNumber) std::fill_n(word.begin() + (end - run), run, U'0');
    run = 0;
  }
}

inline void fold_case(std::u32string_view word, std::u32string& out) {
  compose(out = word);
  std::ranges::transform(out, out.begin(), [](char32_t character) { return fold_case(character); });
}

// The hash of the case-folded word. Most words are that already, and need no copy in `scratch`.
inline uint64_t hash_folded(std::u32string_view word, std::u32string& scratch) {
  bool changes = false;
  for (char32_t character : word) changes |= (character - U'A' < 26) | (character >= 128);
  if (!changes) return hash_text(word);
  fold_case(word, scratch);
  return hash_text(scratch);
}

}  // namespace seqlab
