#include "words/nearest.hpp"

#include <algorithm>
#include <memory>

#include "base/isa.hpp"
#include "base/prefetch.hpp"
#include "words/word_kernels.hpp"

namespace seqlab {
namespace {

constexpr size_t kWidth = 64;  // words whose products with all later ones are found together
constexpr size_t kRows = 64;   // later words at a time
constexpr float kLeastCosine = 1e-5f;

// A cosine's bits above a word's number turned round, so that the nearer is the greater and ties are settled.
uint64_t packed(float cosine, uint32_t word) { return uint64_t{std::bit_cast<uint32_t>(cosine)} << 32 | ~word; }
float cosine_of(uint64_t item) { return std::bit_cast<float>(static_cast<uint32_t>(item >> 32)); }

// Serves one thread, and keeps the best of the pairs that it has seen.
class Searcher {
 public:
  Searcher(const FactoredVectors& given, size_t count)
      : given_(given),
        count_(count),
        num_words_(given.terms.size()),
        best_(num_words_ * count, packed(kLeastCosine, Neighbours::kNone)),
        floors_(num_words_ + kWidth, kLeastCosine),
        products_((given.dimension + given.parts.size()) * kWidth) {}

  std::span<const uint64_t> best(size_t word) const { return std::span(best_).subspan(word * count_, count_); }

  void search(size_t first) {
    multiply_terms(first);
    for (size_t top = first; top < num_words_; top += kRows) {
      const size_t rows = std::min(kRows, num_words_ - top);
      sums_.sum_lists(given_.terms.view(), top, top + rows, products_.data(), kWidth, cosines_);
      const size_t found = kernels_.find_contenders(cosines_, rows, kWidth, &floors_[top], &floors_[first], places_);
      for (uint32_t place : std::span(places_, found)) prefetch_line(&best_[(top + place / kWidth) * count_]);
      for (uint32_t place : std::span(places_, found)) {
        const size_t later = top + place / kWidth, earlier = first + place % kWidth;
        if (earlier >= later) continue;
        offer(later, earlier, cosines_[place]);
        offer(earlier, later, cosines_[place]);
      }
    }
  }

 private:
  // products_[term][column] = term . the vector of the word first + column
  void multiply_terms(size_t first) {
    const size_t dimension = given_.dimension;
    std::fill_n(products_.data(), dimension * kWidth, 0.0f);
    for (size_t column = 0; column < std::min(kWidth, num_words_ - first); ++column) {
      const float* vector = &given_.vectors[(first + column) * dimension];
      for (size_t axis = 0; axis < dimension; ++axis) products_[axis * kWidth + column] = vector[axis];
    }
    sums_.sum_lists(given_.parts.view(), 0, given_.parts.size(), products_.data(), kWidth,
                    products_.data() + dimension * kWidth);
  }

  // Each word's best are in rising order.
  void offer(size_t word, uint32_t other, float cosine) {
    if (cosine < floors_[word]) return;
    const uint64_t item = packed(cosine, other);
    uint64_t* best = &best_[word * count_];
    if (item <= best[0]) return;
    size_t at = 0;
    for (; at + 1 < count_ && best[at + 1] < item; ++at) best[at] = best[at + 1];
    best[at] = item;
    floors_[word] = cosine_of(best[0]);
  }

  const FactoredVectors& given_;
  const size_t count_, num_words_;
  const RowKernels& sums_ = kernels<RowKernels>(active_isa());
  const WordKernels& kernels_ = kernels<WordKernels>(active_isa());
  Buffer<uint64_t> best_;
  Buffer<float> floors_, products_;
  alignas(64) float cosines_[kRows * kWidth];
  uint32_t places_[kRows * kWidth];
};

}  // namespace

void FactoredVectors::add_as_axes(size_t word) {
  for (uint32_t axis = 0; axis < dimension; ++axis) {
    terms.items.push_back(axis);
    terms.values.push_back(vectors[word * dimension + axis]);
  }
  terms.close();
}

Neighbours nearest(const FactoredVectors& given, size_t count, ThreadPool& pool) {
  const size_t num_words = given.terms.size();
  std::vector<std::unique_ptr<Searcher>> searchers(pool.size());
  pool.run((num_words + kWidth - 1) / kWidth, [&](size_t block, size_t thread) {
    if (!searchers[thread]) searchers[thread] = std::make_unique<Searcher>(given, count);
    searchers[thread]->search(block * kWidth);
  });
  std::erase(searchers, nullptr);

  Neighbours out;
  std::vector<uint64_t> found;
  for (size_t word = 0; word < num_words; ++word) {
    found.clear();
    for (const auto& searcher : searchers) std::ranges::copy(searcher->best(word), std::back_inserter(found));
    std::ranges::sort(found, std::greater{});
    for (uint64_t item : std::span(found).first(count)) {
      out.words.push_back(~static_cast<uint32_t>(item));
      out.cosines.push_back(out.words.back() == Neighbours::kNone ? 0 : cosine_of(item));
    }
  }
  return out;
}

}  // namespace seqlab
