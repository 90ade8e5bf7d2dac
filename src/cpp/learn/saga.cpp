#include <numeric>

#include "base/random.hpp"
#include "learn/solver.hpp"

namespace seqlab {
namespace {

class Saga final : public Solver {
 public:
  Saga(Objective& objective, uint64_t seed)
      : objective_(objective), random_(seed), totals_(objective.model.weights().size(), 0.0f) {
    size_t nodes = 0;
    for (const Batch& batch : objective.model.batches()) {
      first_stored_.push_back(nodes);
      nodes += batch.first_entry;
    }
    stored_.assign(nodes * objective.model.layout().stride, 0);
  }

  Evaluation step(Team& team) override {
    LinearModel& model = objective_.model;
    auto& v = g_tuning.v;
    const size_t stride = model.layout().stride;
    UpdateRule rule{.state = totals_.data(), .c1 = objective_.penalty.c1, .c2 = objective_.penalty.c2};
    rule.rate = v[0];
    double loss = 0;
    for (uint32_t index : random_.permutation(model.batches().size())) {
      const Batch& batch = model.batches()[index];
      const auto relax = [&](size_t first, size_t last, float stiffness) {
        float* stored = &stored_[(first_stored_[index] + first) * stride];
        return model.update_kernels().relax(model.gradient(first), stored, last - first, stride, stiffness);
      };
      curvatures_.resize(batch.chunks.size());
      loss += objective_.batch_loss(batch, team, [&](const CrfLoss::Nodes& nodes) {
        curvatures_[nodes.chunk] = relax(nodes.first_token, nodes.last_token, v[1] * rule.rate);
        relax(nodes.first_step, nodes.last_step, v[3]);
      });
      const float curvature =
          std::accumulate(curvatures_.begin(), curvatures_.end(), 0.0f) / batch.num_tokens();
      curvature_ += (curvature - curvature_) * 0.1f;
      rule.damping = v[2] * curvature_;
      model.apply(batch, model.update_kernels().saga, rule, team);
    }
    return objective_.penalised(loss, team);
  }

 private:
  Objective& objective_;
  Random random_;
  Buffer<float> totals_, stored_;
  std::vector<size_t> first_stored_;
  std::vector<float> curvatures_;
  float curvature_ = 1;
};

}  // namespace

std::unique_ptr<Solver> make_saga(Objective& objective, uint64_t seed) {
  return std::make_unique<Saga>(objective, seed);
}

}  // namespace seqlab
