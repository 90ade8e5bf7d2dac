// The inner loops of Brown clustering and of the search for neighbours. Sizes are multiples of 16.
#pragma once

#include <cstddef>
#include <cstdint>

namespace seqlab {

struct WordKernels {
  // out[i] += times * pooling(counts[i], count), where pooling(a, b) = f(a + b) - f(a) - f(b) and f(n) = n log n
  void (*add_pooling)(const uint32_t* counts, size_t size, uint32_t count, float times, float* out);

  // Lists the places in scores[row][width] that reach the floor of their row or column. Returns how many.
  size_t (*find_contenders)(const float* scores, size_t rows, size_t width, const float* row_floors,
                            const float* column_floors, uint32_t* out);
};

}  // namespace seqlab
