#include "learn/simplex_qp.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace seqlab {
namespace {

// Solves matrix x = values in place by Cholesky's method, with a small ridge since the matrix may be singular.
void solve_linear(std::vector<double>& matrix, std::vector<double>& values) {
  const size_t size = values.size();
  for (size_t row = 0; row < size; ++row) {
    double* own = &matrix[row * size];
    for (size_t column = 0; column < row; ++column) {
      const double* other = &matrix[column * size];
      own[column] = (own[column] - std::transform_reduce(own, own + column, other, 0.0)) / other[column];
    }
    const double ridge = 1e-11 * own[row] + 1e-100;
    own[row] = std::sqrt(std::max(own[row] - std::transform_reduce(own, own + row, own, 0.0), 0.0) + ridge);
    values[row] = (values[row] - std::transform_reduce(own, own + row, values.data(), 0.0)) / own[row];
  }
  for (size_t row = size; row-- > 0;) {
    values[row] /= matrix[row * size + row];
    for (size_t column = 0; column < row; ++column) values[column] -= matrix[row * size + column] * values[row];
  }
}

// Moves all the planes that hold mass towards their best shares of it. Returns false if one ran out on the way.
bool newton_step(SimplexQp& qp, double& spare) {
  const size_t none = qp.alphas.size();
  const auto mass = [&](size_t plane) -> double& { return plane < none ? qp.alphas[plane] : spare; };
  const auto product = [&](size_t a, size_t b) { return a < none && b < none ? qp.gram[a * qp.stride + b] : 0; };
  const auto violation = [&](size_t plane) { return plane < none ? qp.violations[plane] : 0; };
  std::vector<size_t> held;
  for (size_t plane = 0; plane <= none; ++plane) {
    if (mass(plane) > 0) held.push_back(plane);
  }
  if (held.size() < 2) return true;

  // The last of them takes what the others give up.
  const size_t last = held.back(), size = held.size() - 1;
  std::vector<double> matrix(size * size), moves(size);
  for (size_t row = 0; row < size; ++row) {
    moves[row] = violation(held[row]) - violation(last);
    for (size_t at = 0; at <= row; ++at) {
      matrix[row * size + at] =
          product(held[row], held[at]) - product(held[row], last) - product(held[at], last) + product(last, last);
    }
  }
  solve_linear(matrix, moves);
  moves.push_back(-std::accumulate(moves.begin(), moves.end(), 0.0));

  // The step's length comes from the objective itself, so a spoilt direction does no harm.
  std::vector<double> falls(none);
  double slope = 0, curvature = 0, longest = INFINITY;
  for (size_t at = 0; at <= size; ++at) {
    for (size_t plane = 0; plane < none; ++plane) falls[plane] += moves[at] * product(held[at], plane);
    if (moves[at] < 0) longest = std::min(longest, mass(held[at]) / -moves[at]);
  }
  for (size_t at = 0; at <= size; ++at) {
    slope += moves[at] * violation(held[at]);
    curvature += held[at] < none ? moves[at] * falls[held[at]] : 0;
  }
  const double length = curvature > 0 ? std::min(longest, slope / curvature) : longest;
  if (!(slope > 0 && std::isfinite(length) && std::isfinite(curvature))) return true;
  for (size_t at = 0; at <= size; ++at) {
    double& own = mass(held[at]);
    own = moves[at] < 0 && own / -moves[at] <= length ? 0 : std::max(0.0, own + length * moves[at]);
  }
  for (size_t plane = 0; plane < none; ++plane) qp.violations[plane] -= length * falls[plane];
  return length < longest;
}

}  // namespace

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
    // Pairs crawl where planes are nearly dependent. This costs about as much as `size` squared / 16 of their steps.
    if (steps > 0 && steps % (5 * size + size * size / 16) == 0) {
      for (size_t tries = 0; tries <= size && !newton_step(*this, spare);) ++tries;
      continue;
    }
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
