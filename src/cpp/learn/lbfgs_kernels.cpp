#include "learn/lbfgs_kernels.hpp"

#include "base/vector.hpp"

namespace seqlab {
namespace {

// A float's square can overflow, so products are taken in double.
class DotProduct {
 public:
  void add(Vec a, Vec b) { sums_ += __builtin_convertvector(a, Doubles) * __builtin_convertvector(b, Doubles); }

  double total() const {
    double sum = 0;
    for (size_t lane = 0; lane < kLanes; ++lane) sum += sums_[lane];
    return sum;
  }

 private:
  using Doubles = double __attribute__((vector_size(8 * kLanes)));
  Doubles sums_ = {};
};

// Calls visit(a copy of the vectors, place, sum) for each vector of the stretch. No store can alias the copy.
template <class Visit>
inline double over(const LbfgsVectors v, Visit visit) {
  DotProduct sum;
  for (size_t at = v.first; at < v.last; at += kLanes) visit(v, at, sum);
  return sum.total();
}

inline Vec slope(Vec weight, Vec gradient, float c1) {
  const Vec most = splat(c1);
  return gradient + (weight > 0 ? most : weight < 0 ? -most : -min(max(gradient, -most), most));
}

inline Vec slope_at(const LbfgsVectors& v, size_t at) {
  return slope(load(v.weights + at), load(v.gradient + at), v.c1);
}

inline Vec inverse_scale(const LbfgsVectors& v, size_t at) {
  return v.inverse_scales ? load(v.inverse_scales + at) : splat(1);
}

double add_penalty(const LbfgsVectors& vectors) {
  return over(vectors, [](const auto& v, size_t at, DotProduct&) {
    store(v.gradient + at, load(v.gradient + at) + 2 * v.c2 * load(v.weights + at));
  });
}

template <class Aim>
inline double redirect(const LbfgsVectors& vectors, const float* next, Aim aim) {
  return over(vectors, [=](const auto& v, size_t at, DotProduct& sum) {
    const Vec direction = aim(v, at);
    store(v.direction + at, direction);
    sum.add(direction, load(next + at));
  });
}

double point_downhill(const LbfgsVectors& vectors, const float* next) {
  return redirect(vectors, next, [](const auto& v, size_t at) { return -slope_at(v, at); });
}

double turn(const LbfgsVectors& vectors, float factor, const float* added, const float* next) {
  return redirect(vectors, next,
                  [=](const auto& v, size_t at) { return load(v.direction + at) + factor * load(added + at); });
}

double rescale(const LbfgsVectors& vectors, float size, const float* next) {
  return redirect(vectors, next,
                  [=](const auto& v, size_t at) { return load(v.direction + at) * (size * inverse_scale(v, at)); });
}

double scaled_square(const LbfgsVectors& vectors, const float* values) {
  return over(vectors, [=](const auto& v, size_t at, DotProduct& sum) {
    sum.add(load(values + at), load(values + at) * inverse_scale(v, at));
  });
}

double confine(const LbfgsVectors& vectors) {
  return over(vectors, [](const auto& v, size_t at, DotProduct& sum) {
    const Vec rise = slope_at(v, at);
    Vec direction = load(v.direction + at);
    if (v.c1 > 0) {
      const Vec downhill = rise > 0 ? min(direction, Vec{}) : rise < 0 ? max(direction, Vec{}) : Vec{};
      store(v.direction + at, direction = load(v.weights + at) == 0 ? downhill : direction);
    }
    sum.add(rise, direction);
  });
}

double move(const LbfgsVectors& vectors, const float* old_weights, const float* old_gradient, float length) {
  return over(vectors, [=](const auto& v, size_t at, DotProduct& sum) {
    const Vec old = load(old_weights + at);
    Vec moved = old + length * load(v.direction + at);
    if (v.c1 > 0) moved = moved * old < 0 ? Vec{} : moved;
    store(v.weights + at, moved);
    sum.add(slope(old, load(old_gradient + at), v.c1), moved - old);
  });
}

double take_changes(const LbfgsVectors& vectors, float* old_weights, float* old_gradient) {
  return over(vectors, [=](const auto& v, size_t at, DotProduct& sum) {
    const Vec of_weights = load(v.weights + at) - load(old_weights + at);
    const Vec of_gradient = load(v.gradient + at) - load(old_gradient + at);
    store(old_weights + at, of_weights);
    store(old_gradient + at, of_gradient);
    sum.add(of_weights, of_gradient);
  });
}

double slope_square(const float* weights, const float* gradient, size_t count, float c1, float c2) {
  DotProduct sum;
  for (size_t at = 0; at < count; at += kLanes) {
    const Vec weight = load(weights + at), rise = slope(weight, load(gradient + at) + 2 * c2 * weight, c1);
    sum.add(rise, rise);
  }
  return sum.total();
}

Excess excess(const float* weights, const float* gradient, size_t count, float c1, float c2) {
  const FlushDenormals flush;
  DotProduct sum;
  Vec most = {};
  for (size_t at = 0; at < count; at += kLanes) {
    const Vec over = slope(Vec{}, load(gradient + at) - 2 * c2 * load(weights + at), c1);
    sum.add(over, over);
    most = max(most, max(over, -over));
  }
  return {sum.total(), reduce_max(most)[0]};
}

}  // namespace

template <>
const LbfgsKernels& kernel_table<LbfgsKernels, kIsa>() {
  static constexpr LbfgsKernels table{add_penalty, point_downhill, turn,         rescale,      scaled_square,
                                      confine,     move,           take_changes, slope_square, excess};
  return table;
}

}  // namespace seqlab
