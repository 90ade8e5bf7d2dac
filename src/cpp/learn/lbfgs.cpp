// L-BFGS (Nocedal 1980) and, when there is an L1 penalty, OWL-QN (Andrew and Gao 2007), which keeps each step
// in one orthant so that weights stop at exactly zero. The first guess at the curvature is each feature's
// typical square, so the scale of real-valued features does not matter.
#include <array>
#include <cmath>
#include <deque>

#include "learn/solver.hpp"

namespace seqlab {
namespace {

class Lbfgs final : public Solver {
 public:
  explicit Lbfgs(Objective& objective)
      : objective_(objective),
        weights_(objective.model.weights()),
        gradient_(weights_.size()),
        direction_(weights_.size()) {
    const Layout& layout = objective.model.layout();
    if (layout.row_scales.empty()) return;
    const auto inverse = [&](float scale) { return 1 / (scale + std::min(objective.penalty.c2, 1.0f)); };
    inverse_scales_.assign(weights_.size(), 0);
    std::ranges::transform(layout.cell_scales, inverse_scales_.begin(), inverse);
    for (size_t row = 0; row < layout.num_rows; ++row) {
      std::fill_n(&inverse_scales_[layout.rows_offset() + row * layout.stride], layout.stride,
                  inverse(layout.row_scales[row]));
    }
  }

  bool exhausted() const override { return exhausted_; }

  Evaluation step(Team& team) override {
    team_ = &team, trials_ = 0, length_ = 0;
    if (!std::exchange(started_, true)) start();
    // Rounding can spoil the history, so a search that fails is tried once more without it.
    if (!search() && (pairs_.empty() || (pairs_.clear(), !search()))) exhausted_ = true;
    return current_;
  }

  StepReport report(Team& team) const override {
    const auto square = [&](size_t i) { return std::pow(slope(weights_[i], gradient_[i]), 2.0f); };
    return {std::sqrt(sum_terms(weights_.size(), team, square)), trials_, length_};
  }

 private:
  static constexpr size_t kTrials = 40;

  // A long memory costs little where there are few weights, and those are often dense, correlated features.
  size_t most_pairs() const { return std::clamp<size_t>((1 << 19) / weights_.size(), 6, 64); }

  struct Pair {
    Buffer<float> move, change;  // of the weights, and of the gradient
    double product, alpha;
  };

  // Over all weights.
  double sum(auto term) { return sum_terms(weights_.size(), *team_, term); }
  void each(auto change) { for_blocks(weights_.size(), *team_, change); }

  float inverse_scale(size_t i) const { return inverse_scales_.empty() ? 1 : inverse_scales_[i]; }

  float slope(float weight, float gradient) const { return objective_.penalty.slope(weight, gradient); }

  // gradient_ leaves out the L1 term.
  Evaluation evaluate() {
    const double loss = objective_.loss(*team_, gradient_.data());
    each([&, c2 = objective_.penalty.c2](size_t i) { gradient_[i] += 2 * c2 * weights_[i]; });
    return objective_.penalised(loss, *team_);
  }

  // A solver that gave up may have left weights that are worse than none.
  void start() {
    if (std::ranges::any_of(weights_, [](float weight) { return weight != 0; })) {
      std::ranges::copy(weights_, direction_.begin());
      const double given = objective_.penalised(objective_.loss(*team_), *team_).objective;
      std::ranges::fill(weights_, 0.0f);
      if (given < objective_.loss(*team_)) std::ranges::copy(direction_, weights_.begin());
    }
    current_ = evaluate();
  }

  // The two-loop recursion. Returns the objective's slope along the direction.
  double choose_direction() {
    float* d = direction_.data();
    const auto along = [&](const Buffer<float>& vector) {
      return sum([&](size_t i) { return double{vector[i]} * d[i]; });
    };
    const auto add = [&](float factor, const Buffer<float>& vector) {
      each([&](size_t i) { d[i] += factor * vector[i]; });
    };
    each([&](size_t i) { d[i] = -slope(weights_[i], gradient_[i]); });
    for (auto pair = pairs_.rbegin(); pair != pairs_.rend(); ++pair) {
      pair->alpha = along(pair->move) / pair->product;
      add(-pair->alpha, pair->change);
    }
    const float* measured = pairs_.empty() ? d : pairs_.back().change.data();
    const double square = sum([&](size_t i) { return double{measured[i]} * measured[i] * inverse_scale(i); });
    if (!(square > 0)) return 0;
    const float size = pairs_.empty() ? 1 / std::sqrt(square) : pairs_.back().product / square;
    each([&](size_t i) { d[i] *= size * inverse_scale(i); });
    for (const Pair& pair : pairs_) add(pair.alpha - along(pair.change) / pair.product, pair.move);
    return sum([&, orthants = objective_.penalty.c1 > 0](size_t i) {
      const double term = double{slope(weights_[i], gradient_[i])} * d[i];
      // A weight at zero may leave it only downhill.
      if (orthants && weights_[i] == 0 && term >= 0) return double{d[i] = 0};
      return term;
    });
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
      const double expected = sum([&, orthants = objective_.penalty.c1 > 0](size_t i) {
        const float moved = old_weights[i] + length * direction_[i];
        weights_[i] = orthants && moved * old_weights[i] < 0 ? 0 : moved;
        return double{slope(old_weights[i], old_gradient[i])} * (weights_[i] - old_weights[i]);
      });
      if (std::abs(expected) <= 1e-9 * current_.objective) break;  // lost in the rounding of floats
      const Evaluation next = evaluate();
      ++trials_;
      if (!(next.objective < current_.objective + 1e-4 * std::min(expected, 0.0))) continue;
      current_ = next, length_ = length;
      pair.product = sum([&](size_t i) {
        pair.move[i] = weights_[i] - old_weights[i];
        pair.change[i] = gradient_[i] - old_gradient[i];
        return double{pair.move[i]} * pair.change[i];
      });
      if (pair.product > 0) pairs_.push_back(std::move(pair));
      return true;
    }
    std::ranges::copy(old_weights, weights_.begin());
    gradient_ = old_gradient;
    return false;
  }

  Objective& objective_;
  std::span<float> weights_;
  Buffer<float> gradient_, direction_, inverse_scales_;
  std::deque<Pair> pairs_;
  Evaluation current_{};
  Team* team_ = nullptr;
  size_t trials_ = 0;
  float length_ = 0;
  bool started_ = false, exhausted_ = false;
};

}  // namespace

std::unique_ptr<Solver> make_lbfgs(Objective& objective) { return std::make_unique<Lbfgs>(objective); }

}  // namespace seqlab
