// The scorer of a linear model: a feature set and its weights.
#pragma once

#include "features/feature_set.hpp"

namespace seqlab {

class LinearScorerFactory final : public ScorerFactory {
 public:
  LinearScorerFactory(std::shared_ptr<const FeatureSet> features, std::shared_ptr<const Weights> weights)
      : features_(std::move(features)), weights_(std::move(weights)) {}

  size_t num_labels() const override { return weights_->num_labels(); }
  bool reads_documents() const override { return features_->reads_documents(); }
  bool has_transition_features() const override { return weights_->has_transition_features(); }
  std::unique_ptr<Scorer> scorer() const override { return features_->scorer(*weights_); }

  // The features of some sentences of a table that is one document. Their tokens are rows of the table.
  std::vector<FeatureHit> feature_hits(const Table& table, std::span<const uint32_t> sentences) const {
    std::vector<FeatureHit> hits;
    if (sentences.empty()) return hits;
    const auto scorer = features_->scorer(*weights_);
    DocumentView document;
    document.assign(table, 0, table.sentence_ends.size());
    scorer->begin(document, reads_documents());
    for (uint32_t sentence : sentences) {
      const size_t end = table.sentence_ends.at(sentence), start = table.sentence_start(sentence);
      for (const FeatureHit& hit : scorer->feature_hits(table, start, end)) hits.emplace_back(hit).token += start;
    }
    return hits;
  }

 private:
  std::shared_ptr<const FeatureSet> features_;
  std::shared_ptr<const Weights> weights_;
};

}  // namespace seqlab
