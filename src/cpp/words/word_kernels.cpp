#include "words/word_kernels.hpp"

#include "base/vector.hpp"

namespace seqlab {
namespace {

void add_pooling(const uint32_t* counts, size_t size, uint32_t count, float times, float* out) {
  if (count == 0) return;
  const Vec b = splat(count), of_b = b * log(b);
  for (size_t at = 0; at < size; at += kLanes) {
    IntVec whole;
    __builtin_memcpy(&whole, counts + at, sizeof whole);
    const Vec a = __builtin_convertvector(whole, Vec), of_a = a * log(max(a, splat(1)));
    // Where one is far larger, f(a + b) less its f would be lost to rounding, and is the slope halfway instead.
    const Vec small = min(a, b), sum = a + b;
    const IntVec lopsided = 64 * small < sum;
    const Vec logarithm = log(lopsided ? sum - 0.5f * small : sum);
    const Vec pooling = lopsided ? small * logarithm + small - (a < b ? of_a : of_b) : sum * logarithm - of_a - of_b;
    store(out + at, load(out + at) + times * (a > 0 ? pooling : Vec{}));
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
