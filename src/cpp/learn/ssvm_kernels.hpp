// The structural SVM's inner loops.
#pragma once

#include "rows/row_kernels.hpp"

namespace seqlab {

// The rows that score a token: its own, and those of each of its entries.
struct TokenRows {
  ListsView own, entries, of_entries;  // `entries.starts` is null if the dataset has none
};

struct SsvmKernels {
  // out[token - first] = the sum of the token's rows, for each token in [first, last)
  void (*sum_tokens)(const TokenRows& lists, size_t first, size_t last, const float* rows, size_t stride, float* out);
  // scores[t] += costs[gold[t]] - scores[t][gold[t]], for each t < count
  void (*augment)(const uint32_t* gold, size_t count, const float* costs, size_t stride, float* scores);
};

}  // namespace seqlab
