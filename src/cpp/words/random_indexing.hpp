// Random indexing (Kanerva, Kristoferson and Holst, 2000). Each context has an index vector of a few random 1s
// and -1s, and a word's vector is the weighted sum of those of its contexts.
#pragma once

#include "words/nearest.hpp"

namespace seqlab {

struct IndexShape {
  size_t num_contexts, dimension, non_zeros;
};

// weights: for each word, its contexts and their values. Fills `vectors`, which the result borrows.
FactoredVectors index_randomly(const ListsView& weights, size_t num_words, IndexShape shape, uint64_t seed,
                               Buffer<float>& vectors, ThreadPool& pool);

}  // namespace seqlab
