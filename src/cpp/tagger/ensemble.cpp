#include "tagger/ensemble.hpp"

#include <deque>

namespace seqlab {
namespace {

// Each member has a worker of its own, so it keeps its caches and applies its own document context.
class EnsembleScorer final : public Scorer {
 public:
  EnsembleScorer(std::span<const Ensemble::Member> members, size_t stride) : members_(members), stride_(stride) {
    for (const Ensemble::Member& member : members) workers_.emplace_back(*member.tagger);
  }

  void look_ahead(size_t last) override {
    for (Tagger::Worker& worker : workers_) worker.look_ahead(last);
  }

  void begin(Passage& passage, bool) override {
    for (Tagger::Worker& worker : workers_) {
      worker.trim();
      worker.begin(*passage.table, passage.first_sentence, passage.last_sentence, nullptr);
    }
  }

  // The features belong to the members.
  std::vector<Firing> firings(const Table&, size_t, size_t) override { return {}; }

  void score(const Table& table, size_t start, size_t end, float* emissions) override {
    const size_t sentence = table.sentence_at(start);
    std::fill_n(emissions, (end - start) * stride_, 0.0f);
    for (size_t at = 0; at < members_.size(); ++at) {
      const auto& [tagger, labels, weight] = members_[at];
      const float* own = workers_[at].score(sentence).emissions.data();
      for (size_t token = 0; token < end - start; ++token, own += tagger->weights().stride()) {
        float* sums = emissions + token * stride_;
        for (size_t label = 0; label < labels.size(); ++label) sums[label] += weight * own[labels[label]];
      }
    }
  }

 private:
  std::span<const Ensemble::Member> members_;
  const size_t stride_;
  std::deque<Tagger::Worker> workers_;
};

}  // namespace

Ensemble::Ensemble(std::vector<Member> members) : members_(std::move(members)) {
  for (const auto& [tagger, labels, weight] : members_) {
    const size_t num_labels = tagger->weights().num_labels();
    if (!(weight > 0 && weight <= 1) || std::ranges::any_of(labels, [&](Label own) { return own >= num_labels; })) {
      throw ModelError("the model is damaged: a member does not fit its ensemble");
    }
  }
}

bool Ensemble::reads_documents() const {
  return std::ranges::any_of(members_, [](const Member& member) { return member.tagger->reads_documents(); });
}

std::unique_ptr<Scorer> Ensemble::scorer(const Weights& weights) const {
  if (std::ranges::any_of(members_, [&](const Member& one) { return one.labels.size() != weights.num_labels(); })) {
    throw ModelError("the model is damaged: its labels and its members disagree");
  }
  return std::make_unique<EnsembleScorer>(members_, weights.stride());
}

}  // namespace seqlab
