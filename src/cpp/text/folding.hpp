// The forms of a word that stand for many.
#pragma once

#include <algorithm>
#include <string>

#include "base/hash.hpp"
#include "text/number_mask.hpp"
#include "text/unicode.hpp"

namespace seqlab {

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
