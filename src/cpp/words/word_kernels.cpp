#include "words/word_kernels.hpp"

#include "base/vector.hpp"

namespace seqlab {
namespace {

// With s the smaller count and r its ratio to the larger, pooling = s ((1 + r) log(1 + r) / r - log r). Nothing in that
// cancels, and its first term is within 3e-6 of a short polynomial. The log of 0 is finite here, so s = 0 gives 0.
void add_pooling(const uint32_t* counts, size_t size, uint32_t count, float times, float* out) {
  if (count == 0) return;
  const Vec b = splat(count);
  for (size_t at = 0; at < size; at += kLanes) {
    IntVec whole;
    __builtin_memcpy(&whole, counts + at, sizeof whole);
    const Vec a = __builtin_convertvector(whole, Vec), s = min(a, b), r = s / max(a, b);
    const Vec tail = -0.16484951f + r * (0.0747436471f + r * (-0.029817465f + r * 0.00636510944f));
    store(out + at, load(out + at) + times * s * (1.00000204f + r * (0.499851749f + r * tail) - log(r)));
  }
}

size_t find_contenders(const float* scores, size_t rows, size_t width, const float* row_floors,
                       const float* column_floors, uint32_t* out) {
  size_t found = 0;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t at = 0; at < width; at += kLanes) {
      const Vec floor = min(splat(row_floors[row]), load(column_floors + at));
      for (uint32_t bits = lane_bits(load(scores + row * width + at) >= floor); bits; bits &= bits - 1) {
        out[found++] = row * width + at + __builtin_ctz(bits);
      }
    }
  }
  return found;
}

}  // namespace

template <>
const WordKernels& kernel_table<WordKernels, kIsa>() {
  static constexpr WordKernels table{add_pooling, find_contenders};
  return table;
}

}  // namespace seqlab
