#include "features/patterns.hpp"

#include <bit>

#include "base/errors.hpp"

namespace seqlab {
namespace {

bool is_wordlike(CharKind kind) { return is_letter(kind) || kind == CharKind::mark; }

}  // namespace

PatternStage::PatternStage(const std::vector<Pattern>& patterns) {
  for (const Pattern& pattern : patterns) add(pattern);
  for (Bank& bank : banks_) bank.by_literal.resize(literals_.size() + 1);
}

void PatternStage::add(const Pattern& pattern) {
  const std::vector<PatternStep>& steps = pattern.steps;
  if (steps.empty() || steps.size() > kMaxSteps) throw ModelError("a pattern must have from 1 to 64 steps");
  if (banks_.empty() || banks_.back().size + steps.size() > kMaxSteps) banks_.emplace_back();
  Bank& bank = banks_.back();
  std::u32string scratch;
  uint64_t onward = 0;  // the steps that may come next
  bool may_end = true;
  for (size_t at = steps.size(); at-- > 0;) {
    const PatternStep& step = steps[at];
    const uint64_t bit = uint64_t{1} << (bank.size + at);
    bank.names[bank.size + at] = pattern.name;
    bank.next[bank.size + at] = onward | (step.repeats ? bit : 0);
    if (may_end) bank.last |= bit;
    may_end &= step.optional;
    onward = bit | (step.optional ? onward : 0);

    if (step.space) bank.by_shape[kSpace] |= bit;
    for (size_t size = 0; size < 64; ++size) {
      if (step.digits >> size & 1) bank.by_shape[kDigits + size] |= bit;
      if (step.letters >> size & 1) bank.by_shape[kLetters + size] |= bit;
    }
    for (const std::u32string& literal : step.literals) {
      const uint32_t number = literals_.intern(hash_folded(literal, scratch)).first + 1;
      bank.by_literal.resize(literals_.size() + 1);
      bank.by_literal[number] |= bit;
    }
  }
  bank.first |= onward;
  bank.size += steps.size();
}

Buffer<PatternStage::Piece> PatternStage::pieces_of(DocumentView& document) const {
  const Column& words = document.table->words();
  const std::span<const uint64_t> folded = document.folded();
  Buffer<Piece> pieces;
  pieces.reserve(2 * folded.size());
  std::u32string scratch;
  for (uint32_t row = 0; row < folded.size(); ++row) {
    const size_t place = document.start + row;
    const std::u32string_view word = words[place];
    for (size_t start = 0, end = 1; start < word.size(); start = end++) {
      const CharKind kind = char_kind(word[start]);
      const uint32_t shape = kind == CharKind::digit ? kDigits : is_wordlike(kind) ? kLetters : kSign;
      if (shape == kDigits) {
        while (end < word.size() && char_kind(word[end]) == kind) ++end;
      } else if (shape == kLetters) {
        while (end < word.size() && is_wordlike(char_kind(word[end]))) ++end;
      }
      // Tokens that came without their text are taken to have touched their punctuation.
      if (start == 0 && !pieces.empty() &&
          (document.table->spaced ? words.tokens[place - 1].end < words.tokens[place].start
                                  : shape != kSign && pieces.back().shape != kSign)) {
        pieces.push_back({row, kSpace, 0});
      }
      const size_t size = end - start;
      const uint64_t hash = size == word.size() ? folded[row] : hash_folded(word.substr(start, size), scratch);
      pieces.push_back({row, shape + (shape == kSign ? 0 : static_cast<uint32_t>(std::min<size_t>(size, 63))),
                        literals_.find(hash) + 1});
    }
  }
  return pieces;
}

void PatternStage::mark(DocumentView& document, Marks& marks) const {
  const Buffer<Piece> pieces = pieces_of(document);
  const size_t size = document.end - document.start;
  for (Mark mark : {kPattern, kPatternBefore, kPatternAfter}) marks[mark].assign(size, 0);
  size_t unmatched = 0;  // the row after the last match
  for (size_t first = 0; first < pieces.size(); ++first) {
    if (pieces[first].shape == kSpace) continue;
    size_t stop = first;
    uint64_t name = 0;
    for (const Bank& bank : banks_) {
      uint64_t steps = bank.first & bank.fitting(pieces[first]);
      for (size_t at = first, limit = std::min(pieces.size(), first + kMaxPieces); steps;) {
        if (steps & bank.last && at >= stop && pieces[at].shape != kSpace) {
          stop = at + 1, name = bank.names[std::countr_zero(steps & bank.last)];
        }
        if (++at == limit) break;
        uint64_t onward = 0;
        for (; steps; steps &= steps - 1) onward |= bank.next[std::countr_zero(steps)];
        steps = onward & bank.fitting(pieces[at]);
      }
    }
    if (stop == first) continue;
    const uint32_t first_row = pieces[first].row, last_row = pieces[stop - 1].row;
    for (uint32_t row = first_row; row <= last_row; ++row) {
      marks[kPattern][row] = mix(name, (row == first_row) + 2 * (row == last_row));
    }
    for (size_t row = first_row - std::min<size_t>(first_row - unmatched, kNear); row < first_row; ++row)
      marks[kPatternAfter][row] = name;
    unmatched = last_row + 1;
    std::fill_n(marks[kPatternBefore].data() + unmatched, std::min(size - unmatched, kNear), name);
    while (first + 1 < pieces.size() && pieces[first + 1].row <= last_row) ++first;
  }
}

}  // namespace seqlab
