#include "words/random_indexing.hpp"

#include <cmath>

#include "base/random.hpp"

namespace seqlab {
namespace {

Lists index_vectors(IndexShape shape, uint64_t seed) {
  Random random(seed);
  Lists index;
  for (size_t context = 0; context < shape.num_contexts; ++context) {
    while (index.items.size() - index.starts.back() < shape.non_zeros) {
      const uint32_t axis = random.below(shape.dimension);
      if (std::count(index.items.begin() + index.starts.back(), index.items.end(), axis)) continue;
      index.values.push_back(index.items.size() % 2 ? -1 : 1);
      index.items.push_back(axis);
    }
    index.close();
  }
  return index;
}

}  // namespace

FactoredVectors index_randomly(const ListsView& weights, size_t num_words, IndexShape shape, uint64_t seed,
                               Buffer<float>& vectors, ThreadPool& pool) {
  constexpr size_t kAtOnce = 64;
  const size_t dimension = shape.dimension;
  vectors.resize(num_words * dimension);
  FactoredVectors out{vectors, dimension, {}, index_vectors(shape, seed)};
  std::vector<float> scales(num_words);
  pool.run((num_words + kAtOnce - 1) / kAtOnce, [&](size_t part, size_t) {
    for (size_t word = part * kAtOnce; word < std::min(num_words, (part + 1) * kAtOnce); ++word) {
      const std::span vector(&vectors[word * dimension], dimension);
      std::ranges::fill(vector, 0.0f);
      for (size_t at = weights.starts[word]; at < weights.starts[word + 1]; ++at) {
        const size_t first = weights.items[at] * shape.non_zeros;
        for (size_t cell = first; cell < first + shape.non_zeros; ++cell) {
          vector[out.parts.items[cell]] += weights.values[at] * out.parts.values[cell];
        }
      }
      const float square = std::transform_reduce(vector.begin(), vector.end(), vector.begin(), 0.0f);
      const float scale = scales[word] = square > 1e-8f ? 1 / std::sqrt(square) : 0;
      for (float& value : vector) value *= scale;
    }
  });

  out.terms.items.reserve(weights.num_items);
  out.terms.values.reserve(weights.num_items);
  for (size_t word = 0; word < num_words; ++word) {
    // Axes stay in the cache, so each costs less than a context does.
    if (2 * (weights.starts[word + 1] - weights.starts[word]) > dimension) {
      out.add_as_axes(word);
      continue;
    }
    for (size_t at = weights.starts[word]; at < weights.starts[word + 1]; ++at) {
      out.terms.items.push_back(dimension + weights.items[at]);
      out.terms.values.push_back(weights.values[at] * scales[word]);
    }
    out.terms.close();
  }
  return out;
}

}  // namespace seqlab
