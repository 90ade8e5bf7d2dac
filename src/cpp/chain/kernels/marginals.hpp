// The probabilities of labels and of pairs, from a finished forward-backward pass.
#pragma once

#include "chain/kernels/rows.hpp"

namespace seqlab {
namespace {

// Few enough that their rows stay in the cache from tile to tile, and that a float can sum them.
constexpr size_t kTokensAtOnce = 128;

void marginals(const ScaledLattice& lattice, size_t stride, float* out) {
  const FlushDenormals flush;
  const float *alpha = lattice.alpha, *beta = lattice.beta;
  for (size_t at = 0, size = lattice.num_tokens * stride; at < size; at += kLanes) {
    store(out + at, min(splat(1), load(alpha + at) * load(beta + at)));
  }
}

// out[i][j] += weight factors[i][j] sum_t alpha[t][i] onward[t][j], for as many rows at once as the registers
// hold.
template <size_t vectors>
__attribute__((noinline)) void add_tile(const Tile tile, const TiledMatrices& forward, const float* alpha,
                                        const float* onward, size_t num_tokens, const float* factors, float weight,
                                        float* out) {
  constexpr size_t kRows = vectors <= 2 ? 5 : vectors == 3 ? 3 : 2;
  const size_t stride = count_vectors(forward.num_labels) * kLanes, offset = tile.first_vector * kLanes;
  const uint32_t* labels = forward.rows + tile.first_row;
  for (size_t first = 0; first < tile.num_rows; first += kRows) {
    // The last block is filled up with repeats, whose sums are dropped.
    size_t from[kRows];
#pragma GCC unroll 8
    for (size_t row = 0; row < kRows; ++row) from[row] = labels[first + row < tile.num_rows ? first + row : first];
    Vec sums[kRows][vectors] = {};
    for (size_t token = 0; token < num_tokens; ++token) {
      const float *before = alpha + token * stride, *after = onward + token * stride + offset;
#pragma GCC unroll 8
      for (size_t vector = 0; vector < vectors; ++vector) {
#pragma GCC unroll 8
        for (size_t row = 0; row < kRows; ++row) sums[row][vector] += before[from[row]] * load(after + vector * kLanes);
      }
    }
#pragma GCC unroll 8
    for (size_t row = 0; row < kRows; ++row) {
      if (first + row >= tile.num_rows) break;
#pragma GCC unroll 8
      for (size_t vector = 0; vector < vectors; ++vector) {
        const size_t at = from[row] * stride + offset + vector * kLanes;
        store(out + at, load(out + at) + sums[row][vector] * load(factors + at) * weight);
      }
    }
  }
}

void add_pair_marginals(const ScaledLattice& lattice, const TiledMatrices& forward, float weight, float* out,
                        size_t out_step) {
  const FlushDenormals flush;
  const WideRows rows{forward};
  const size_t at_once = forward.step || out_step ? 1 : kTokensAtOnce;
  for (size_t token = 1; token < lattice.num_tokens; token += at_once) {
    const size_t num_left = lattice.num_tokens - token, row = token * forward.stride;
    const float* factors = forward.factors + (token - 1) * forward.step;
    rows.for_each_tile([&](Tile tile, size_t, auto width) {
      add_tile<decltype(width)::value>(tile, forward, lattice.alpha + row - forward.stride, lattice.onward + row,
                                       num_left < at_once ? num_left : at_once, factors, weight,
                                       out + (token - 1) * out_step);
    });
  }
}

}  // namespace
}  // namespace seqlab
