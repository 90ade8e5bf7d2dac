// Lays transitions out for the recurrences.
#pragma once

#include "chain/kernels/rows.hpp"

namespace seqlab {
namespace {

float pad(const float* scores, size_t num_labels, size_t row_stride, float* out) {
  const size_t last = (count_vectors(num_labels) - 1) * kLanes;
  const float* end = scores + (num_labels - 1) * row_stride + num_labels;
  const IntVec is_label = last_labels(num_labels);
  // Finite even if all is forbidden, so that subtracting it makes no NaN.
  Vec highest = splat(kLowest);
  for (size_t from = 0; from < num_labels; ++from, out += last + kLanes) {
    const float* row = scores + from * row_stride;
    for (size_t at = 0; at < last; at += kLanes) {
      store(out + at, load(row + at));
      highest = max(highest, load(row + at));
    }
    // A whole vector may reach past the caller's last row.
    const bool whole = static_cast<size_t>(end - row) >= last + kLanes;
    for (size_t to = last; !whole && to < num_labels; ++to) out[to] = row[to];
    const Vec tail = is_label ? load((whole ? row : out) + last) : splat(-kInfinity);
    store(out + last, tail);
    highest = max(highest, tail);
  }
  return reduce_max(highest)[0];
}

void exponentiate(const float* scores, size_t num_labels, float highest, float* out) {
  const FlushDenormals flush;
  const size_t size = num_labels * count_vectors(num_labels) * kLanes;
  for (size_t at = 0; at < size; at += kLanes) store(out + at, exp(load(scores + at) - highest));
}

// Swaps the off-diagonal quarters of every square of 2 * distance lanes, then those of the smaller squares.
template <size_t distance = kLanes / 2, size_t... lanes>
SEQLAB_INLINE inline void transpose_block(Vec* block) {
  if constexpr (sizeof...(lanes) < kLanes) {
    transpose_block<distance, lanes..., sizeof...(lanes)>(block);
  } else if constexpr (distance > 0) {
#pragma GCC unroll 16
    for (size_t row = 0; row < kLanes; ++row) {
      if (row & distance) continue;
      const Vec upper = block[row], lower = block[row + distance];
      block[row] = __builtin_shufflevector(upper, lower, (lanes & distance ? kLanes + lanes - distance : lanes)...);
      block[row + distance] =
          __builtin_shufflevector(upper, lower, (lanes & distance ? kLanes + lanes : lanes + distance)...);
    }
    transpose_block<distance / 2, lanes...>(block);
  }
}

void transpose(const float* matrix, size_t num_labels, float padding, float* out) {
  const size_t stride = count_vectors(num_labels) * kLanes;
  for (size_t top = 0; top < stride; top += kLanes) {
    for (size_t left = 0; left < stride; left += kLanes) {
      Vec block[kLanes];
#pragma GCC unroll 16
      for (size_t row = 0; row < kLanes; ++row) {
        block[row] = top + row < num_labels ? load(matrix + (top + row) * stride + left) : splat(padding);
      }
      transpose_block(block);
#pragma GCC unroll 16
      for (size_t row = 0; row < kLanes; ++row) {
        if (left + row < num_labels) store(out + (left + row) * stride + top, block[row]);
      }
    }
  }
}

void find_allowed(const float* scores, size_t num_labels, uint8_t* allowed) {
  const size_t stride = count_vectors(num_labels) * kLanes;
  for (size_t at = 0; at < stride; at += kLanes) {
    for (size_t row = 0; row < num_labels; ++row)
      *allowed++ = lane_bits(load(scores + row * stride + at) != -kInfinity) != 0;
  }
}

void find_gains(const float* scores, size_t num_labels, float* out) {
  const size_t stride = count_vectors(num_labels) * kLanes;
  for (size_t from = 0; from < num_labels; ++from) {
    Vec gain = splat(-kInfinity);
    // A target forbidden to both gives NaN, which max drops when it comes first.
    for (size_t at = 0; at < stride; at += kLanes)
      gain = max(load(scores + from * stride + at) - load(scores + at), gain);
    out[from] = reduce_max(gain)[0];
  }
}

}  // namespace
}  // namespace seqlab
