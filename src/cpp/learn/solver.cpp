#include "learn/solver.hpp"

#include <array>
#include <mutex>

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

double Objective::lowest(double height, const float* gradient, float added_c2, ThreadPool& pool) {
  const auto measure = kernels<LbfgsKernels>(isa_for(problem.num_labels)).excess;
  const std::span<const float> weights = model.weights();
  std::mutex mutex;
  float most = 0;
  const double square = sum_over_blocks(weights.size(), pool, [&](size_t first, size_t last) {
    // Where nothing was added, reading the gradient twice spares the memory traffic of the weights.
    const float* added = (added_c2 > 0 ? weights.data() : gradient) + first;
    const Excess excess = measure(added, gradient + first, last - first, penalty.c1, added_c2);
    const std::lock_guard lock(mutex);
    most = std::max(most, excess.most);
    return std::array{excess.square};
  })[0];
  // With no L2 penalty the plane must be no steeper than c1. No loss is below 0, so it may be scaled down until it is.
  const double scaled = most > 0 ? height * penalty.c1 / (penalty.c1 + most) : height;
  const double bound = penalty.c2 > 0 ? std::max(height - square / (4.0 * penalty.c2), scaled) : scaled;
  return std::isfinite(square) && bound > 0 ? bound : 0;
}

}  // namespace seqlab
