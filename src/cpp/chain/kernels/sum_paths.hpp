// Forward-backward on rescaled probabilities.
//
// Underflow takes at most about num_labels * 2^-126 * scales[t] from alpha[t][j], and that share of Z is the
// loss times the true beta[t][j]. So a result is sound if scales[t] * beta[t][j] never passes kMaxBeta. Beta
// suffers underflow too, but by less than the floor that each step adds, which keeps it an upper bound.
#pragma once

#include "chain/kernels/rows.hpp"

namespace seqlab {
namespace {

constexpr float kMaxBeta = 0x1p80f;
constexpr float kFloorPerLabel = kMaxBeta * 0x1p-124f;

// Emissions are exponentiated this many tokens early, while the processor waits on the recurrence.
constexpr size_t kLookAhead = 2;

// Rounding lets sum_j alpha[t][j] beta[t][j] wander from 1, so it is put back after this many tokens.
constexpr size_t kRebalanceEvery = 32;

// out[t][j] = emissions[t][j] - the row's highest. Returns the sum of those highest scores.
template <class Rows>
double lower_rows(const Rows rows, const float* emissions, size_t num_tokens, size_t num_labels, float* out) {
  const size_t stride = rows.stride(), last = stride - kLanes, size = num_tokens * stride;
  const IntVec is_label = last_labels(num_labels);
  double sum = 0;
  for (size_t row = 0; row < size; row += stride) {
    const Vec tail = is_label ? load(emissions + row + last) : splat(-kInfinity);
    Vec highest = tail;
    for (size_t at = row; at < row + last; at += kLanes) highest = max(highest, load(emissions + at));
    highest = reduce_max(highest);
    for (size_t at = row; at < row + last; at += kLanes) store(out + at, load(emissions + at) - highest);
    store(out + row + last, tail - highest);
    sum += highest[0];
  }
  return sum;
}

// alpha[t][j] = scales[t] onward[t][j] sum_i alpha[t - 1][i] factors[i][j], with the emissions' factors in
// onward. The scale comes from the row before, so finding it overlaps the product, and it is a power of two,
// so it needs no division and no logarithm. Returns the log of the product of the scales.
template <class Rows>
double run_forward(const Rows rows, const TiledMatrices& forward, const ScaledLattice lattice) {
  constexpr int32_t kExponentBits = 0xff << 23, kBias = 127;
  const size_t stride = rows.stride(), step = forward.step;
  const float* matrix = forward.factors;
  const auto exponentiate_row = [&](size_t token) SEQLAB_INLINE {
    float* row = lattice.onward + token * stride;
    for (size_t at = 0; token < lattice.num_tokens && at < stride; at += kLanes) store(row + at, exp(load(row + at)));
  };
  for (size_t token = 0; token < kLookAhead + 1; ++token) exponentiate_row(token);
  for (size_t at = 0; at < stride; at += kLanes) store(lattice.alpha + at, load(lattice.onward + at));
  lattice.scales[0] = 1;
  Vec highest = splat(1);
  int64_t exponents = 0;
  for (size_t token = 1; token < lattice.num_tokens; ++token, matrix += step) {
    const IntVec bits = (2 * kBias << 23) - (reinterpret_cast<IntVec>(reduce_max(highest)) & kExponentBits);
    const Vec scale = reinterpret_cast<Vec>(bits);
    lattice.scales[token] = scale[0];
    exponents += (bits[0] >> 23) - kBias;
    float* alpha = lattice.alpha + token * stride;
    const float* emitted = lattice.onward + token * stride;
    rows.template multiply<SumProduct>(alpha - stride, matrix, [&](size_t at, Vec incoming) SEQLAB_INLINE {
      const Vec value = incoming * (load(emitted + at) * scale);
      store(alpha + at, value);
      highest = at == 0 ? value : max(highest, value);
    });
    exponentiate_row(token + kLookAhead);
  }
  return exponents * 0.6931471805599453;
}

// beta[t - 1][i] = sum_j factors[i][j] onward[t][j], where onward[t][j] is multiplied by scales[t]
// beta[t][j]. Returns the sum of the last alpha, or NaN if the result is not sound.
template <class Rows>
float run_backward(const Rows rows, const TiledMatrices& backward, const ScaledLattice lattice) {
  const size_t stride = rows.stride(), step = backward.step;
  const float* factors = backward.factors;
  const Vec floor = splat(kFloorPerLabel * backward.num_labels);
  size_t token = lattice.num_tokens - 1;
  Vec highest{};
  const auto set_beta = [&](size_t at, Vec beta) SEQLAB_INLINE {
    const Vec scale = splat(lattice.scales[token]), emitted = load(lattice.onward + token * stride + at) * scale;
    store(lattice.beta + token * stride + at, beta);
    store(lattice.onward + token * stride + at, beta * emitted + floor * emitted);
    highest = max(beta * scale, highest);
  };
  const auto sum_row = [&](auto term) SEQLAB_INLINE {
    Vec sum{};
    for (size_t at = token * stride; at < (token + 1) * stride; at += kLanes) sum += term(at);
    return reduce_sum(sum);
  };

  const Vec total = sum_row([&](size_t at) { return load(lattice.alpha + at); });
  for (size_t at = 0; at < stride; at += kLanes) set_beta(at, 1 / total);
  for (size_t num_done = 1; token-- > 0; ++num_done) {
    rows.template multiply<SumProduct>(lattice.onward + (token + 1) * stride, factors + token * step, set_beta);
    if (num_done % kRebalanceEvery) continue;
    const Vec correction = 1 / sum_row([&](size_t at) { return load(lattice.alpha + at) * load(lattice.beta + at); });
    for (size_t at = token * stride; at < (token + 1) * stride; at += kLanes) {
      store(lattice.beta + at, load(lattice.beta + at) * correction);
      store(lattice.onward + at, load(lattice.onward + at) * correction);
    }
  }
  return lane_bits(highest <= kMaxBeta) == (1u << kLanes) - 1 ? total[0] : __builtin_nanf("");
}

double sum_paths(const float* emissions, const TiledMatrices& forward, const TiledMatrices& backward,
                 const ScaledLattice& lattice) {
  const FlushDenormals flush;
  const double log_scale = with_rows(forward, [&](auto rows) {
    const double taken_off = lower_rows(rows, emissions, lattice.num_tokens, forward.num_labels, lattice.onward);
    return taken_off - run_forward(rows, forward, lattice);
  });
  const double total = with_rows(backward, [&](auto rows) { return run_backward(rows, backward, lattice); });
  return log_scale + __builtin_log(total);
}

}  // namespace
}  // namespace seqlab
