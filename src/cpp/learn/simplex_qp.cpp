#include "learn/simplex_qp.hpp"

#include <algorithm>
#include <numeric>

namespace seqlab {

double SimplexQp::gap() const {
  double highest = 0, held = 0;
  for (size_t plane = 0; plane < alphas.size(); ++plane) {
    highest = std::max(highest, violations[plane]);
    held += alphas[plane] * violations[plane];
  }
  return bound * highest - held;
}

// The mass that no plane holds belongs to one more, numbered `size`, whose violation and products are all 0.
bool SimplexQp::solve(double tolerance, size_t max_steps) {
  constexpr double kFlat = 1e-100;  // the curvature between equal planes, which sends a step to its limit
  const size_t size = alphas.size();
  double spare = std::max(0.0, bound - std::accumulate(alphas.begin(), alphas.end(), 0.0));
  for (size_t steps = 0; !(gap() <= tolerance); ++steps) {
    if (steps == max_steps) return false;
    size_t gainer = size;
    double highest = 0;
    for (size_t plane = 0; plane < size; ++plane) {
      if (violations[plane] > highest) highest = violations[gainer = plane];
    }
    const double* gainer_row = gainer < size ? gram + gainer * stride : nullptr;
    const double own = gainer_row ? gainer_row[gainer] : 0;

    size_t loser = gainer;
    double best_gain = 0, step = 0;
    const auto consider = [&](size_t plane, double mass, double slope, double curvature) {
      const double move = std::min(mass, slope / std::max(curvature, kFlat));
      const double gain = move * (slope - move * curvature / 2);
      if (gain > best_gain) best_gain = gain, step = move, loser = plane;
    };
    consider(size, spare, highest, own);
    for (size_t plane = 0; plane < size; ++plane) {
      consider(plane, alphas[plane], highest - violations[plane],
               own + gram[plane * (stride + 1)] - (gainer_row ? 2 * gainer_row[plane] : 0));
    }
    if (loser == gainer) return false;

    const auto give = [&](size_t plane, double mass) {
      (plane < size ? alphas[plane] : spare) += mass;
      if (plane == size) return;
      const double* row = gram + plane * stride;
      for (size_t other = 0; other < size; ++other) violations[other] -= mass * row[other];
    };
    give(gainer, step);
    give(loser, -step);
  }
  return true;
}

}  // namespace seqlab
