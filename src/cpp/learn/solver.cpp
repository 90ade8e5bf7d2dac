#include "learn/solver.hpp"

#include <array>

#include "base/isa.hpp"
#include "learn/lbfgs_kernels.hpp"

namespace seqlab {

Objective::Objective(const Problem& given, Penalty given_penalty, size_t batch_tokens, uint64_t seed, ThreadPool& pool)
    : problem(given), penalty(given_penalty), model(given, batch_tokens, seed, pool), batch_loss(given, model) {}

double Objective::loss(ThreadPool& pool, float* gradient) {
  if (gradient) std::fill_n(gradient, model.weights().size(), 0.0f);
  double total = 0;
  for (const Minibatch& batch : model.batches()) {
    total += batch_loss(batch, pool);
    if (gradient) model.apply(batch, model.update_kernels().accumulate, {.state = gradient}, pool);
  }
  return total;
}

Evaluation Objective::penalised(double loss, ThreadPool& pool) {
  const std::span<const float> weights = model.weights();
  const auto [absolute, squared, nonzero] = sum_over_blocks(weights.size(), pool, [&](size_t first, size_t last) {
    const Norms norms = model.update_kernels().norms(&weights[first], last - first);
    return std::array{norms.absolute, norms.squared, norms.nonzero};
  });
  return {loss + penalty.c1 * absolute + penalty.c2 * squared, static_cast<size_t>(nonzero), std::sqrt(squared)};
}

double Objective::slope_norm(const float* gradient, float missing_c2, ThreadPool& pool) {
  const auto square = kernels<LbfgsKernels>(isa_for(problem.num_labels)).slope_square;
  const std::span<const float> weights = model.weights();
  return std::sqrt(sum_over_blocks(weights.size(), pool, [&](size_t first, size_t last) {
    return std::array{square(&weights[first], gradient + first, last - first, penalty.c1, missing_c2)};
  })[0]);
}

}  // namespace seqlab
