#include "features/letter_runs.hpp"

#include "text/scripts.hpp"

namespace seqlab {

void LetterRunStage::mark(DocumentView& document, Marks& marks) const {
  const Column& words = document.table->words();
  for (Mark mark : {kRun, kRunHead, kRunTail, kRunBefore, kRunAfter})
    marks[mark].assign(document.end - document.start, 0);
  const auto is_letter_token = [&](size_t row) {
    const std::u32string_view word = words[row];
    return !word.empty() && script_of(word[0]) && is_letter(char_kind(word[0]));
  };
  std::u32string scratch;
  const auto key_of = [&](size_t first, size_t stop) -> uint64_t {
    if (stop - first > kLongestRun) return 0;
    const size_t start = words.tokens[first].start;
    return hash_folded({words.text.data() + start, words.tokens[stop - 1].end - start}, scratch);
  };
  const auto fill = [&](Mark mark, size_t first, size_t stop, uint64_t key) {
    if (first < stop && is_letter_token(first)) std::fill_n(&marks[mark][first - document.start], stop - first, key);
  };
  document.for_each_sentence([&](size_t start, size_t end) {
    uint64_t earlier_key = 0;
    for (size_t earlier = start, first = start, stop = start; first < end; earlier = std::exchange(first, stop)) {
      do ++stop;
      while (stop < end && is_letter_token(first) && is_letter_token(stop) &&
             words.tokens[stop - 1].end == words.tokens[stop].start);
      const uint64_t key = key_of(first, stop);
      fill(kRun, first, stop, key);
      fill(kRunBefore, first, stop, std::exchange(earlier_key, key));
      fill(kRunAfter, earlier, first, key);
      for (size_t row = first; row < stop; ++row) {
        fill(kRunHead, row, row + 1, key_of(first, row + 1));
        fill(kRunTail, row, row + 1, key_of(row, stop));
      }
    }
  });
}

}  // namespace seqlab
