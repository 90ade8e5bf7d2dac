// Scores tokens by a weighted sum of the scores that other taggers give them.
#pragma once

#include "tagger/tagger.hpp"

namespace seqlab {

class Ensemble final : public ScorerMaker {
 public:
  struct Member {
    std::shared_ptr<const Tagger> tagger;
    std::vector<Label> labels;  // the member's own for each of the ensemble's
    float weight;
  };

  explicit Ensemble(std::vector<Member> members);

  bool reads_documents() const override;
  std::unique_ptr<Scorer> scorer(const Weights& weights) const override;

 private:
  std::vector<Member> members_;
};

}  // namespace seqlab
