// Scores tokens by a weighted sum of the scores that other models give them.
#pragma once

#include "tagger/layer.hpp"

namespace seqlab {

class Ensemble final : public ScorerFactory {
 public:
  struct Member {
    std::shared_ptr<const Layer> layer;
    std::vector<Label> labels;  // the member's own for each of the ensemble's
    float weight;
  };

  // Throws ModelError unless there are members and they fit together.
  explicit Ensemble(std::vector<Member> members);

  size_t num_labels() const override { return members_.front().labels.size(); }
  bool reads_documents() const override;
  std::unique_ptr<Scorer> scorer() const override;

 private:
  std::vector<Member> members_;
};

}  // namespace seqlab
