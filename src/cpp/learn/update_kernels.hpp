// The solvers' inner loops.
#pragma once

#include "features/row_kernels.hpp"

namespace seqlab {

// Some of the targets of a batch (see Sources in learn/batch.hpp).
struct UpdateTargets {
  ListsView sources;
  const uint32_t* targets;
  const float *masses, *shares;
  const float* scales;  // by target; null if all are 1
  size_t first, last;
  const float* gradient;
  float* weights;
  size_t offset, stride;  // target n starts at offset + n * stride; the stride of cells is 1
};

struct UpdateRule {
  float* state;
  float c1 = 0, c2 = 0;
  float rate = 0, damping = 0;
};

using UpdateKernel = void (*)(const UpdateTargets& targets, const UpdateRule& rule);

struct Norms {
  double absolute, squared, nonzero;
};

struct UpdateKernels {
  UpdateKernel accumulate;  // state += gradient
  UpdateKernel saga;        // see learn/saga.cpp

  // For each row: the curvature h = max(|gradient|, |stored|) in the 1-norm, and the change
  // d = (gradient - stored) / (1 + stiffness * h); then stored += d and gradient = d. Returns the sum of h.
  float (*relax)(float* gradient, float* stored, size_t count, size_t stride, float stiffness);

  Norms (*norms)(const float* values, size_t count);  // count is a whole number of vectors
};

}  // namespace seqlab
