#include "learn/update_kernels.hpp"

#include "features/row_sums.hpp"

namespace seqlab {
namespace {

// Scalar overloads, so that each rule is written once for a vector of a row and for a cell.
inline float get(const float* from, float) { return *from; }
inline Vec get(const float* from, Vec) { return load(from); }
inline void store(float* to, float value) { *to = value; }
inline Vec abs(Vec value) { return max(value, -value); }

// Moves `value` towards zero by `amount`, and no further.
template <class Number, class Amount>
inline Number shrink(Number value, Amount amount) {
  const Number most = amount - Number{}, capped = value < most ? value : most;
  return value - (capped > -most ? capped : -most);
}

// For each target k, `prepare(k)` gives a function update(place, gradient) that changes the weights there.
template <class Prepare>
inline void for_each_target(const UpdateTargets& job, const UpdateRule& rule, Prepare prepare) {
  const FlushDenormals flush;
  constexpr size_t kAhead = 12;
  const ListsView sources = job.sources;
  const uint32_t* targets = job.targets;
  const float *gradient = job.gradient, *weights = job.weights, *state = rule.state;
  const size_t first = job.first, last = job.last, offset = job.offset, stride = job.stride;
  const auto place_ahead = [=](size_t k) {
    return offset + targets[k + kAhead < last ? k + kAhead : k] * stride;
  };

  if (stride == 1) {
    for (size_t k = first; k < last; ++k) {
      float sum = 0;
      for (size_t at = sources.starts[k]; at < sources.starts[k + 1]; ++at) {
        sum += gradient[sources.items[at]] * (sources.values ? sources.values[at] : 1);
      }
      prepare(k)(offset + targets[k], sum);
    }
    return;
  }
  for_each_strip(stride, [=](auto zero, size_t at) {
    for (size_t k = first; k < last; ++k) {
      zero.prefetch(weights + place_ahead(k) + at);
      zero.prefetch(state + place_ahead(k) + at);
      auto sum = zero;
      sum.template add_list<false>(sources, k, gradient + at, stride);
      const auto update = prepare(k);
      const size_t place = offset + targets[k] * stride + at;
      for (size_t part = 0; part < zero.kSize; ++part) update(place + part * kLanes, sum.parts[part]);
    }
  });
}

void accumulate(const UpdateTargets& job, const UpdateRule& rule) {
  for_each_target(job, rule, [sums = rule.state](size_t) {
    return [=](size_t place, auto gradient) { store(sums + place, get(sums + place, gradient) + gradient); };
  });
}

void saga(const UpdateTargets& job, const UpdateRule& rule) {
  for_each_target(job, rule, [job, rule, inverse_rate = 1 / rule.rate](size_t k) {
    const float scale = job.scales ? job.scales[job.targets[k]] : 1, share = job.shares[k];
    const float stiffness = scale * inverse_rate + rule.damping * job.masses[k];
    const float step = 1 / (stiffness + 2 * rule.c2 * share), threshold = rule.c1 * share;
    return [=](size_t place, auto change) {
      const auto total = get(rule.state + place, change);
      const auto pull = stiffness * get(job.weights + place, change) - change - share * total;
      store(job.weights + place, step * shrink(pull, threshold));
      store(rule.state + place, total + change);
    };
  });
}

float relax(float* gradient, float* stored, size_t count, size_t stride, float stiffness) {
  const FlushDenormals flush;
  Vec total = {};
  for (size_t row = 0; row < count; ++row, gradient += stride, stored += stride) {
    Vec sizes = {};
    for (size_t at = 0; at < stride; at += kLanes)
      sizes += max(abs(load(gradient + at)), abs(load(stored + at)));
    const Vec curvature = reduce_sum(sizes), fraction = 1 / (1 + stiffness * curvature);
    total += curvature;
    for (size_t at = 0; at < stride; at += kLanes) {
      const Vec change = fraction * (load(gradient + at) - load(stored + at));
      store(stored + at, load(stored + at) + change);
      store(gradient + at, change);
    }
  }
  return total[0];
}

Norms norms(const float* values, size_t count) {
  const FlushDenormals flush;
  Norms total{};
  // Short runs are summed in float and their sums in double.
  for (size_t at = 0; at < count;) {
    Vec absolute = {}, squared = {}, nonzero = {};
    for (const size_t end = at + 64 * kLanes < count ? at + 64 * kLanes : count; at < end; at += kLanes) {
      const Vec value = load(values + at);
      absolute += abs(value);
      squared += value * value;
      nonzero += value != 0 ? splat(1) : Vec{};
    }
    total.absolute += reduce_sum(absolute)[0];
    total.squared += reduce_sum(squared)[0];
    total.nonzero += reduce_sum(nonzero)[0];
  }
  return total;
}

}  // namespace

template <>
const UpdateKernels& kernel_table<UpdateKernels, kIsa>() {
  static constexpr UpdateKernels table{accumulate, saga, relax, norms};
  return table;
}

}  // namespace seqlab
