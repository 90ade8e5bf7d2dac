// Dual coordinate ascent, a sentence at a time (Balamurugan and others, 2011). Each sentence keeps a working
// set of wrong labellings, among which it shares out at most its bound: w = sum alpha psi.
#include <algorithm>
#include <cmath>

#include "base/prefetch.hpp"
#include "base/random.hpp"
#include "learn/simplex_qp.hpp"
#include "learn/ssvm_objective.hpp"

namespace seqlab {
namespace {

// Chosen by the time to a given primal on CoNLL-2000.
constexpr size_t kSweeps = 3;        // between two measurements of the gap
constexpr size_t kMostInBatch = 32;  // sentences
// A sentence's QP ends once this much of its gap is left, or after so many steps for each member.
constexpr double kGapLeft = 0.1;
constexpr size_t kStepsForEach = 4;
// As shares of the mean gap of a sentence: below these, it is not decoded and not updated.
constexpr double kWorthAVisit = 0.5, kNegligibleShare = 0.1;

struct Member {
  Constraint constraint;
  uint64_t key;
  double alpha = 0;
  double mean_alpha = 0;  // over this iteration, if alpha stays as it is now
};

struct WorkingSet {
  std::vector<Member> members;
  std::vector<double> gram;  // [member][member]
  double gap = INFINITY;     // when it was last decoded

  bool holds(uint64_t key) const { return std::ranges::find(members, key, &Member::key) != members.end(); }

  void prefetch() const {
    for (const Member& member : members) member.constraint.prefetch();
  }

  void add(Constraint constraint, uint64_t key, const ConstraintMaker& maker) {
    const size_t last = members.size(), size = last + 1;
    members.push_back({std::move(constraint), key});
    gram.resize(size * size);
    for (size_t row = last; row-- > 1;) {
      std::copy_backward(&gram[row * last], &gram[row * last] + last, &gram[row * size] + last);
    }
    for (size_t at = 0; at < size; ++at) {
      gram[at * size + last] = gram[last * size + at] = maker.product(members[at].constraint);
    }
  }

  template <class Idle>
  void drop(Idle idle) {
    if (std::ranges::none_of(members, idle)) return;
    const size_t size = members.size();
    size_t kept = 0;
    for (size_t row = 0; row < size; ++row) {
      for (size_t column = 0; column < size && !idle(members[row]); ++column) {
        if (!idle(members[column])) gram[kept++] = gram[row * size + column];
      }
    }
    gram.resize(kept);
    std::erase_if(members, idle);
  }
};

class DualAscent final : public SsvmSolver {
 public:
  DualAscent(SsvmObjective& objective, uint64_t seed)
      : objective_(objective),
        random_(seed),
        sets_(objective.bounds.size()),
        current_(objective.scorer.layout.num_weights(), 0.0f),
        mean_(current_.size(), 0.0f) {}

  std::span<const float> weights() const override { return mean_; }

  Bracket step(ThreadPool& pool) override {
    for (size_t done = 0; done < kSweeps; ++done) {
      sweep(current_, worth_a_visit(), 1 - static_cast<double>(done) / kSweeps, 1.0 / kSweeps, pool);
    }
    const double gain = take_mean(pool);
    // This sweep's hinges give the primal, and its violators and updates serve the next iteration.
    sweep(mean_, -INFINITY, 1, 0, pool);
    const double half_square = objective_.half_square(mean_, pool);
    const Bracket reached{half_square + objective_.total_hinge(), gain - half_square};
    negligible_ = kNegligibleShare * std::max(0.0, reached.primal - reached.dual) / sets_.size();
    return reached;
  }

 private:
  // The gap above which a sentence is decoded again before the next measurement.
  double worth_a_visit() const {
    double total = 0;
    for (const WorkingSet& set : sets_) total += std::isfinite(set.gap) ? set.gap : 0;
    return kWorthAVisit * total / sets_.size();
  }

  // Threads decode a batch of sentences under the same weights. One then updates the batch before it, a
  // sentence at a time and each exactly, while the others turn the new violators into constraints, which
  // needs no weights. So the number of threads changes nothing.
  //
  // The sweep takes up `duration` of the time that the mean covers, and starts with `time_left` of it to go.
  void sweep(const Buffer<float>& decoded_with, double least_gap, double time_left, double duration, ThreadPool& pool) {
    std::vector<uint32_t> order = random_.permutation(sets_.size());
    std::erase_if(order, [&](uint32_t at) { return objective_.bounds[at] == 0 || sets_[at].gap <= least_gap; });
    const size_t size = order.size(), batch = std::clamp<size_t>(size / 64, 1, kMostInBatch);
    for (size_t updated = 0, first = 0; updated < size;) {
      const size_t count = std::min(batch, size - first);
      for (size_t at = first; at < first + count; ++at) prefetch_line(sets_[order[at]].members.data());
      objective_.use(decoded_with.data());
      pool.run(count, [&](size_t at, size_t thread) {
        sets_[order[first + at]].prefetch();
        objective_.decode(order[first + at], thread);
      });
      pool.run(1 + count, [&](size_t task, size_t thread) {
        if (task > 0) return extend(order[first + task - 1], thread);
        for (; updated < first; ++updated) {
          update(order[updated], time_left - duration * updated / size);
        }
      });
      first += count;
    }
  }

  void extend(size_t sentence, size_t thread) {
    WorkingSet& set = sets_[sentence];
    if (objective_.hinges[sentence] > 0) {
      const Relabelling violator = objective_.violator(sentence);
      const uint64_t key = violator.key(objective_.problem);
      if (!set.holds(key)) set.add(objective_.constraint(violator, thread), key, objective_.maker(thread));
    }
  }

  void update(size_t sentence, double time_left) {
    WorkingSet& set = sets_[sentence];
    const size_t size = set.members.size();
    set.gap = 0;
    if (size == 0) return;
    alphas_.resize(size);
    violations_.resize(size);
    for (size_t at = 0; at < size; ++at) {
      alphas_[at] = set.members[at].alpha;
      violations_[at] = set.members[at].constraint.violation(current_.data());
    }
    SimplexQp qp{set.gram.data(), size, objective_.bounds[sentence], alphas_, violations_};
    set.gap = qp.gap();
    qp.solve(std::max(negligible_, set.gap * kGapLeft), kStepsForEach * size);
    for (size_t at = 0; at < size; ++at) {
      Member& member = set.members[at];
      const double change = alphas_[at] - member.alpha;
      if (change == 0) continue;
      member.constraint.add_to(current_.data(), change);
      member.alpha = alphas_[at];
      member.mean_alpha += change * time_left;
    }
    set.drop([](const Member& member) { return member.alpha == 0 && member.mean_alpha == 0; });
  }

  // The mean of feasible points is feasible, and its primal is far lower than that of any one of them. Making
  // the weights anew from it keeps rounding errors out of the dual. Returns sum alpha loss.
  double take_mean(ThreadPool& pool) {
    constexpr size_t kParts = 16;
    pool.run(kParts, [&](size_t part, size_t) {
      std::fill(mean_.begin() + mean_.size() * part / kParts, mean_.begin() + mean_.size() * (part + 1) / kParts, 0.0f);
    });
    double gain = 0;
    for (size_t at = 0; at < sets_.size(); ++at) {
      prefetch_line(sets_[std::min(at + 4, sets_.size() - 1)].members.data());
      sets_[std::min(at + 1, sets_.size() - 1)].prefetch();
      WorkingSet& set = sets_[at];
      for (Member& member : set.members) {
        if (member.mean_alpha > 0) member.constraint.add_to(mean_.data(), member.mean_alpha);
        gain += member.mean_alpha * member.constraint.loss;
        member.mean_alpha = member.alpha;
      }
      set.drop([](const Member& member) { return member.alpha == 0; });
    }
    pool.poll();
    return gain;
  }

  SsvmObjective& objective_;
  Random random_;
  std::vector<WorkingSet> sets_;
  Buffer<float> current_, mean_;
  std::vector<double> alphas_, violations_;
  double negligible_ = 0;  // a sentence with a smaller gap is left as it is
};

}  // namespace

std::unique_ptr<SsvmSolver> make_dual_ascent(SsvmObjective& objective, uint64_t seed) {
  return std::make_unique<DualAscent>(objective, seed);
}

}  // namespace seqlab
