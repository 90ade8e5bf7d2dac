// Each word's nearest words by cosine, exactly.
#pragma once

#include "base/thread_pool.hpp"
#include "rows/lists.hpp"

namespace seqlab {

// Vectors of length 1 or 0, each also written as a sum of few terms. Term t below `dimension` is that axis, and
// term dimension + c is the sum of the axes in parts[c]. A product with a rare word's vector then costs as many
// multiplications as it has contexts, and not as many as there are dimensions.
struct FactoredVectors {
  std::span<const float> vectors;  // [word][dimension]
  size_t dimension;
  Lists terms, parts;

  void add_as_axes(size_t word);
};

struct Neighbours {
  static constexpr uint32_t kNone = UINT32_MAX;

  // [word][count], nearest first. Only cosines above 0 count, so a row may end in kNone.
  Buffer<uint32_t> words;
  Buffer<float> cosines;
};

// Fastest if the words with the fewest terms come last.
Neighbours nearest(const FactoredVectors& given, size_t count, ThreadPool& pool);

}  // namespace seqlab
