#include "base/random.hpp"
#include "learn/solver.hpp"

namespace seqlab {
namespace {

class Adagrad final : public Solver {
 public:
  Adagrad(Objective& objective, uint64_t seed)
      : objective_(objective), random_(seed), squares_(objective.model.weights().size(), 0.0f) {}

  Evaluation step(Team& team) override {
    LinearModel& model = objective_.model;
    auto& v = g_tuning.v;
    UpdateRule rule{.state = squares_.data(), .c1 = objective_.penalty.c1, .c2 = objective_.penalty.c2};
    rule.damping = v[1];
    double loss = 0;
    for (uint32_t index : random_.permutation(model.batches().size())) {
      const Batch& batch = model.batches()[index];
      double progress = double(steps_++) / model.batches().size();
      rule.rate = v[0] * std::max(0.02, std::min(1.0, (v[2] - progress) / v[3]));
      loss += objective_.batch_loss(batch, team);
      model.apply(batch, model.update_kernels().adagrad, rule, team);
    }
    return objective_.penalised(loss, team);
  }

 private:
  Objective& objective_;
  Random random_;
  Buffer<float> squares_;
  size_t steps_ = 0;
};

}  // namespace

std::unique_ptr<Solver> make_adagrad(Objective& objective, uint64_t seed) {
  return std::make_unique<Adagrad>(objective, seed);
}

}  // namespace seqlab
