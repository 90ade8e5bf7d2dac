// The quadratic program of a structural SVM's dual, over a few planes:
//   maximise offsets . a - a' G a / 2  subject to  a >= 0 and sum(a) <= bound.
#pragma once

#include <cstddef>
#include <span>

namespace seqlab {

struct SimplexQp {
  const double* gram;  // G, [plane][stride]: symmetric and positive semidefinite
  size_t stride;
  double bound;
  std::span<double> alphas;      // a: any feasible point, which solving improves
  std::span<double> violations;  // offsets - G a, which solving keeps true

  // How far the objective can be below its maximum.
  double gap() const;

  // Moves mass between pairs of planes, chosen as in Fan, Chen and Lin (2005), until the gap is at most
  // `tolerance`. Returns whether it is. Now and then a Newton step moves the mass of all planes at once.
  bool solve(double tolerance, size_t max_steps);
};

}  // namespace seqlab
