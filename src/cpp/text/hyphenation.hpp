// Whether a hyphen at a line's end only divides a word, as in "hyper-tension", or belongs to it, as in "Smith-Jones".
#pragma once

#include <optional>

#include "base/flat_map.hpp"
#include "text/chars.hpp"

namespace seqlab {

class Hyphenation {
 public:
  explicit Hyphenation(Chars text) : text_(text) {}

  // `next` is where the next line's text starts, and `width` that of the hyphen's line.
  bool divides_word(Place hyphen, Place next, Place width);

 private:
  // Whether the text has this word, or these two joined by a hyphen, away from the ends of its lines.
  bool has(std::u32string_view word, std::u32string_view second = {});
  void gather_words();
  uint64_t key_of(std::u32string_view word);

  Chars text_;
  std::optional<FlatMap> words_;
  std::u32string scratch_;
};

}  // namespace seqlab
