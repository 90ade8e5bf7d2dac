#include "features/terms.hpp"

#include "base/errors.hpp"

namespace seqlab {

TermStage::TermStage(const Arrays& arrays)
    : shift_(60 - std::bit_width(arrays.keys.size() | 64)),
      filter_((UINT64_MAX >> shift_) / 64 + 1, 0),
      index_(arrays.keys.size()),
      has_concepts_(!arrays.concepts.empty()) {
  const size_t size = arrays.keys.size();
  if (arrays.types.size() != size || arrays.longest.size() != size ||
      (has_concepts_ && arrays.concepts.size() != size)) {
    throw ModelError("the model is damaged: the sizes of its term list disagree");
  }
  entries_.resize(size);
  for (size_t at = 0; at < size; ++at) {
    filter_[bit_of(arrays.keys[at]) / 64] |= uint64_t{1} << bit_of(arrays.keys[at]) % 64;
    index_.insert(arrays.keys[at], at);
    entries_[at] = {arrays.types[at], has_concepts_ ? arrays.concepts[at] : 0, arrays.longest[at]};
  }
}

void TermStage::mark(DocumentView& document, Marks& marks) const {
  const std::span<const uint64_t> words = document.folded();
  marks[kTerm].assign(words.size(), 0);
  marks[kConcept].assign(has_concepts_ ? words.size() : 0, 0);
  document.for_each_sentence([&](size_t start, size_t end) {
    for (size_t first = start - document.start, stop = end - document.start; first < stop; ++first) {
      uint64_t key = words[first];
      uint32_t found = find(key);
      if (found == FlatMap::kMissing) continue;

      const Entry* best = nullptr;
      size_t best_size = 0;
      for (size_t size = 1, longest = 0;; ++size) {
        if (found != FlatMap::kMissing && entries_[found].type) best = &entries_[found], best_size = size;
        if (size <= 2) longest = found == FlatMap::kMissing ? 0 : entries_[found].longest;
        if (size >= longest || first + size == stop) break;
        found = find(key = extended(key, words[first + size]));
      }
      for (size_t at = 0; at < best_size; ++at) {
        const uint64_t place = (at == 0) + 2 * (at + 1 == best_size);
        marks[kTerm][first + at] = mix(best->type, place);
        if (best->concept_number) marks[kConcept][first + at] = mix(best->concept_number, place);
      }
      if (best) first += best_size - 1;
    }
  });
}

}  // namespace seqlab
