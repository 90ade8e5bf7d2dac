// L-BFGS (Nocedal 1980) and, when there is an L1 penalty, OWL-QN (Andrew and Gao 2007), which keeps each step
// in one orthant so that weights stop at exactly zero. The first guess at the curvature is each feature's
// typical square, so the scale of real-valued features does not matter.
#include <array>
#include <cmath>
#include <deque>

#include "base/isa.hpp"
#include "learn/lbfgs_kernels.hpp"
#include "learn/solver.hpp"

namespace seqlab {
namespace {

class Lbfgs final : public Solver {
 public:
  explicit Lbfgs(Objective& objective)
      : objective_(objective),
        kernels_(kernels<LbfgsKernels>(isa_for(objective.problem.num_labels))),
        weights_(objective.model.weights()),
        gradient_(weights_.size()),
        direction_(weights_.size()) {
    const Layout& layout = objective.model.layout();
    const Layout::Scales& scales = layout.typical_squares;
    if (scales.rows.empty()) return;
    const auto inverse = [&](float scale) { return 1 / (scale + std::min(objective.penalty.c2, 1.0f)); };
    inverse_scales_.assign(weights_.size(), 0);
    std::ranges::transform(scales.cells, inverse_scales_.begin(), inverse);
    for (size_t row = 0; row < layout.num_rows; ++row) {
      std::fill_n(&inverse_scales_[layout.rows_offset() + row * layout.stride], layout.stride,
                  inverse(scales.rows[row]));
    }
  }

  bool exhausted() const override { return exhausted_; }

  Evaluation step(ThreadPool& pool) override {
    pool_ = &pool, trials_ = 0, length_ = 0;
    if (!std::exchange(started_, true)) start();
    // Rounding can spoil the history, so a search that fails is tried once more without it.
    if (!search() && (pairs_.empty() || (pairs_.clear(), !search()))) exhausted_ = true;
    return current_;
  }

  StepReport report(ThreadPool& pool) const override {
    return {objective_.slope_norm(gradient_.data(), 0, pool), trials_, length_};
  }

  double lower_bound(ThreadPool& pool) override {
    const float c1 = objective_.penalty.c1, c2 = objective_.penalty.c2;
    // The penalty, and what the tangent of the loss rises by from zero to the weights.
    const double rest = sum_terms(weights_.size(), pool, [&](size_t i) {
      const double weight = weights_[i];
      return c1 * std::abs(weight) + weight * (gradient_[i] - c2 * weight);
    });
    return objective_.lowest(current_.objective - rest, gradient_.data(), c2, pool);
  }

 private:
  static constexpr size_t kTrials = 40;

  // A long memory costs little where there are few weights, and those are often dense, correlated features.
  size_t most_pairs() const { return std::clamp<size_t>((1 << 19) / weights_.size(), 6, 64); }

  struct Pair {
    Buffer<float> move, change;  // of the weights, and of the gradient
    double product = 0, alpha = 0;
  };

  // Runs a kernel over all weights, and adds up what it returns.
  double run(auto kernel, auto... arguments) {
    const float* scales = inverse_scales_.empty() ? nullptr : inverse_scales_.data();
    const auto [c1, c2] = objective_.penalty;
    const LbfgsVectors whole{weights_.data(), gradient_.data(), direction_.data(), scales, c1, c2, 0, 0};
    return sum_over_blocks(weights_.size(), *pool_, [&](size_t first, size_t last) {
      LbfgsVectors block = whole;
      block.first = first, block.last = last;
      return std::array{kernel(block, arguments...)};
    })[0];
  }

  // gradient_ leaves out the L1 term.
  Evaluation evaluate() {
    const double loss = objective_.loss(*pool_, gradient_.data());
    run(kernels_.add_penalty);
    return objective_.penalised(loss, *pool_);
  }

  // A solver that gave up may have left weights that are worse than none.
  void start() {
    if (std::ranges::any_of(weights_, [](float weight) { return weight != 0; })) {
      std::ranges::copy(weights_, direction_.begin());
      const double given = objective_.penalised(objective_.loss(*pool_), *pool_).objective;
      std::ranges::fill(weights_, 0.0f);
      if (given < objective_.loss(*pool_)) std::ranges::copy(direction_, weights_.begin());
    }
    current_ = evaluate();
  }

  // The two-loop recursion. Returns the objective's slope along the direction.
  double choose_direction() {
    // Each pass also takes the direction's product with what the next one needs. Where none is needed, any will do.
    const auto of_pair = [&](size_t at, Buffer<float> Pair::* part) {
      return (at < pairs_.size() ? pairs_[at].*part : direction_).data();
    };
    double product = run(kernels_.point_downhill, of_pair(pairs_.size() - 1, &Pair::move));
    for (size_t at = pairs_.size(); at-- > 0;) {
      Pair& pair = pairs_[at];
      pair.alpha = product / pair.product;
      product = run(kernels_.turn, -pair.alpha, pair.change.data(), of_pair(at - 1, &Pair::move));
    }
    const double square = run(kernels_.scaled_square, (pairs_.empty() ? direction_ : pairs_.back().change).data());
    if (!(square > 0)) return 0;
    const float size = pairs_.empty() ? 1 / std::sqrt(square) : pairs_.back().product / square;
    product = run(kernels_.rescale, size, of_pair(0, &Pair::change));
    for (size_t at = 0; at < pairs_.size(); ++at) {
      const Pair& pair = pairs_[at];
      product =
          run(kernels_.turn, pair.alpha - product / pair.product, pair.move.data(), of_pair(at + 1, &Pair::change));
    }
    return run(kernels_.confine);
  }

  // Backtracks until the objective falls enough. If it never does, the weights are left as they were.
  bool search() {
    if (!(choose_direction() < 0)) return false;
    Pair pair;
    if (pairs_.size() == most_pairs()) pair = std::move(pairs_.front()), pairs_.pop_front();
    Buffer<float>&old_weights = pair.move, &old_gradient = pair.change;
    old_weights.assign(weights_.begin(), weights_.end());
    old_gradient = gradient_;

    float length = 1;
    for (size_t trial = 0; trial < kTrials; ++trial, length /= trial < 4 ? 2 : 4) {
      const double expected = run(kernels_.move, old_weights.data(), old_gradient.data(), length);
      if (std::abs(expected) <= 1e-9 * current_.objective) break;  // lost in the rounding of floats
      const Evaluation next = evaluate();
      ++trials_;
      if (!(next.objective < current_.objective + 1e-4 * std::min(expected, 0.0))) continue;
      current_ = next, length_ = length;
      pair.product = run(kernels_.take_changes, old_weights.data(), old_gradient.data());
      if (pair.product > 0) pairs_.push_back(std::move(pair));
      return true;
    }
    std::ranges::copy(old_weights, weights_.begin());
    gradient_ = old_gradient;
    return false;
  }

  Objective& objective_;
  const LbfgsKernels& kernels_;
  std::span<float> weights_;
  Buffer<float> gradient_, direction_, inverse_scales_;
  std::deque<Pair> pairs_;
  Evaluation current_{};
  ThreadPool* pool_ = nullptr;
  size_t trials_ = 0;
  float length_ = 0;
  bool started_ = false, exhausted_ = false;
};

}  // namespace

std::unique_ptr<Solver> make_lbfgs(Objective& objective) { return std::make_unique<Lbfgs>(objective); }

}  // namespace seqlab
