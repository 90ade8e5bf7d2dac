#include "features/outline.hpp"

#include <bit>

namespace seqlab {
namespace {

constexpr size_t kHeadingWords = 6, kHeadingTokens = 12;

bool is_word(std::u32string_view token) { return !token.empty() && is_letter(char_kind(token[0])); }
bool is_capitalised(std::u32string_view token) { return !token.empty() && char_kind(token[0]) == CharKind::upper; }

// The row after the heading that opens the sentence [start, end), or `start` if there is none.
size_t heading_end(const Table& table, size_t start, size_t end) {
  const Column& words = table.words();
  size_t stop = start, num_words = 0;
  for (; stop < std::min(end, start + kHeadingTokens) && words[stop] != U":"; ++stop) num_words += is_word(words[stop]);
  if (num_words == 0 || num_words > kHeadingWords) return start;
  const bool has_colon = stop < end && words[stop] == U":";
  const bool is_line = stop == end && table.spaced && is_word(words[end - 1]) && is_word(words[start]) &&
                       words.breaks_line_before(start) && words.breaks_line_before(end);
  // 10:30 is no heading.
  if (!(has_colon ? is_word(words[stop - 1]) || words[stop - 1] == U")" : is_line)) return start;
  size_t first = start;
  while (!is_word(words[first])) ++first;
  for (size_t row = first; row < end; ++row) {
    if (is_capitalised(words[row])) return row == first ? stop : start;
  }
  return has_colon ? stop : start;
}

}  // namespace

void SectionStage::mark(DocumentView& document, Marks& marks) const {
  const std::span<const uint64_t> folded = document.folded();
  marks[kSection].resize(folded.size());
  uint64_t section = 0;
  document.for_each_sentence([&](size_t start, size_t end) {
    const size_t stop = heading_end(*document.table, start, end);
    if (stop > start) section = 1;
    for (size_t row = start; row < stop; ++row) {
      if (is_word(document.table->words()[row])) section = mix(section, folded[row - document.start]);
    }
    std::fill_n(&marks[kSection][start - document.start], end - start, section);
  });
}

void PlaceStage::mark(DocumentView& document, Marks& marks) const {
  for (Mark kind : {kSentenceLength, kSentencePlace, kTokenPlace}) marks[kind].resize(document.end - document.start);
  size_t number = 0;
  document.for_each_sentence([&](size_t start, size_t end) {
    for (size_t row = start; row < end; ++row) {
      marks[kSentenceLength][row - document.start] = mix(std::bit_width(end - start), 0);
      marks[kSentencePlace][row - document.start] = mix(std::bit_width(number), 0);
      marks[kTokenPlace][row - document.start] = mix(std::bit_width(row - start), 0);
    }
    ++number;
  });
}

void OneCaseStage::mark(DocumentView& document, Marks& marks) const {
  marks[kOneCase].resize(document.end - document.start);
  document.for_each_sentence([&](size_t start, size_t end) {
    bool upper = false, lower = false;
    for (size_t row = start; row < end && !(upper && lower); ++row) {
      for (char32_t character : document.table->words()[row]) {
        upper |= char_kind(character) == CharKind::upper;
        lower |= char_kind(character) == CharKind::lower;
      }
    }
    std::fill_n(&marks[kOneCase][start - document.start], end - start, upper == lower ? 0 : mix(upper, 0));
  });
}

}  // namespace seqlab
