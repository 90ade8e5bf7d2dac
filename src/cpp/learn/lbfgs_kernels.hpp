// L-BFGS's work on whole vectors of weights. Each kernel does the stretch [first, last), in whole vectors, and sums in
// double. The gradient leaves out the L1 term. "The slope" is the whole objective's, on the side where it falls, or 0
// at a kink where it falls on neither.
#pragma once

#include <cstddef>

namespace seqlab {

struct LbfgsVectors {
  float *weights, *gradient, *direction;
  const float* inverse_scales;  // null if all are 1
  float c1, c2;
  size_t first, last;
};

struct Excess {
  double square;
  float most;
};

struct LbfgsKernels {
  // gradient += 2 c2 weights. Returns 0.
  double (*add_penalty)(const LbfgsVectors& vectors);
  // direction = -the slope. These three return direction . next, which saves reading the direction again.
  double (*point_downhill)(const LbfgsVectors& vectors, const float* next);
  // direction += factor * added
  double (*turn)(const LbfgsVectors& vectors, float factor, const float* added, const float* next);
  // direction *= size * inverse_scales
  double (*rescale)(const LbfgsVectors& vectors, float size, const float* next);

  // The sum of values^2 * inverse_scales.
  double (*scaled_square)(const LbfgsVectors& vectors, const float* values);
  // With an L1 penalty, lets a weight at zero leave it only downhill. Returns direction . the slope.
  double (*confine)(const LbfgsVectors& vectors);
  // weights = old_weights + length * direction, stopping at zero if there is an L1 penalty. Returns the change in the
  // objective that the old slope foretells.
  double (*move)(const LbfgsVectors& vectors, const float* old_weights, const float* old_gradient, float length);
  // Replaces the old weights and gradient by their changes. Returns the product of those.
  double (*take_changes)(const LbfgsVectors& vectors, float* old_weights, float* old_gradient);
  // The slope's square, with 2 c2 weights added to the gradient.
  double (*slope_square)(const float* weights, const float* gradient, size_t count, float c1, float c2);
  // By how much the entries of gradient - 2 c2 weights pass c1 in size: the sum of the squares, and the most.
  Excess (*excess)(const float* weights, const float* gradient, size_t count, float c1, float c2);
};

}  // namespace seqlab
