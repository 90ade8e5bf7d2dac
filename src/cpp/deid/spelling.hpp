// A text as its letters and digits alone, so that two ways of writing one value compare equal.
#pragma once

#include <string>

#include "text/table.hpp"

namespace seqlab {

// A word is a run of letters, a run of digits or one ideograph. Letter case and accents do not count.
class Spelling {
 public:
  struct Word {
    uint32_t start, end;   // in the text
    uint32_t first, stop;  // in the spelling
    bool is_number, is_lower;
    bool is_glued;  // it goes on from the word before
  };

  // With `at_humps`, a capital after a small letter begins a glued word, as in "VoleSeen".
  void assign(std::u32string_view text, bool at_humps = false);

  const Buffer<Word>& words() const { return words_; }
  std::u32string_view letters() const { return {letters_.data(), letters_.size()}; }

  // That of the words [first, stop).
  std::u32string_view of(size_t first, size_t stop) const {
    return {&letters_[words_[first].first], words_[stop - 1].stop - words_[first].first};
  }

 private:
  Text letters_;
  Buffer<Word> words_;
};

}  // namespace seqlab
