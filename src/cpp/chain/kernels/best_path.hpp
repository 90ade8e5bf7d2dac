// Viterbi. The forward pass keeps scores only; the way back recovers the one pointer a token that matters.
#pragma once

#include "chain/kernels/rows.hpp"

namespace seqlab {
namespace {

// A row is brought back to zero once its best score is this far off, where floats are 3e-5 apart.
constexpr float kMaxDrift = 256;

// The lowest label with the highest of score(offset), or 0 if NaN leaves none. Padding must be minus
// infinity.
template <class Rows, class Score>
SEQLAB_INLINE inline uint32_t best_label(const Rows& rows, size_t num_labels, Score score) {
  Vec highest = score(0);
  for (size_t at = kLanes; at < rows.stride(); at += kLanes) highest = max(highest, score(at));
  highest = reduce_max(highest);
  constexpr size_t kWord = 64;
  for (size_t first = 0; first < rows.stride(); first += kWord) {
    uint64_t bits = 0;
    for (size_t at = first; at < rows.stride() && at < first + kWord; at += kLanes) {
      bits |= uint64_t{lane_bits(score(at) == highest)} << (at - first);
    }
    if (bits && first + __builtin_ctzll(bits) < num_labels) return first + __builtin_ctzll(bits);
  }
  return 0;
}

// lattice[t][j] = emissions[t][j] + max_i (lattice[t - 1][i] + scores[i][j]). Returns what it took off the
// rows.
template <class Rows>
double fill_lattice(const Rows rows, float* row, size_t num_tokens, const TiledMatrices& forward) {
  const size_t stride = rows.stride(), step = forward.step;
  const float* matrix = forward.scores;
  double taken_off = 0;
  const auto limit_drift = [&](Vec highest) SEQLAB_INLINE {
    const float best = reduce_max(highest)[0];
    if (__builtin_expect(__builtin_fabsf(best) < kMaxDrift, true) || best == -kInfinity) return;
    for (size_t at = 0; at < stride; at += kLanes) store(row + at, load(row + at) - best);
    taken_off += best;
  };

  // The matrices' padding does this for the later rows.
  Vec highest = last_labels(forward.num_labels) ? load(row + stride - kLanes) : splat(-kInfinity);
  store(row + stride - kLanes, highest);
  for (size_t at = 0; at + kLanes < stride; at += kLanes) highest = max(highest, load(row + at));
  limit_drift(highest);
  for (size_t token = 1; token < num_tokens; ++token, matrix += step) {
    row += stride;
    highest = splat(-kInfinity);
    rows.template multiply<MaxPlus>(row - stride, matrix, [&](size_t at, Vec incoming) SEQLAB_INLINE {
      const Vec score = load(row + at) + incoming;
      store(row + at, score);
      highest = max(highest, score);
    });
    limit_drift(highest);
  }
  return taken_off;
}

template <class Rows>
void trace_back(const Rows rows, const float* lattice, size_t num_tokens, const TiledMatrices& backward,
                uint32_t* path) {
  const size_t num_labels = backward.num_labels, stride = rows.stride();
  const float* row = lattice + (num_tokens - 1) * stride;
  uint32_t label = path[num_tokens - 1] =
      best_label(rows, num_labels, [&](size_t at) { return load(row + at); });
  for (size_t token = num_tokens - 1; token-- > 0;) {
    row -= stride;
    const float* into = backward.scores + token * backward.step + label * stride;
    label = path[token] =
        best_label(rows, num_labels, [&](size_t at) { return load(row + at) + load(into + at); });
  }
}

double best_path(float* emissions, size_t num_tokens, const TiledMatrices& forward,
                 const TiledMatrices& backward, uint32_t* path) {
  return with_rows(forward, [&](auto rows) {
    const double taken_off = fill_lattice(rows, emissions, num_tokens, forward);
    trace_back(rows, emissions, num_tokens, backward, path);
    return taken_off + emissions[(num_tokens - 1) * rows.stride() + path[num_tokens - 1]];
  });
}

}  // namespace
}  // namespace seqlab
