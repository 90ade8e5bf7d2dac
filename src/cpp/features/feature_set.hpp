// A way to describe tokens by features, the same in training and in tagging.
#pragma once

#include "base/thread_pool.hpp"
#include "features/dataset.hpp"
#include "features/scorer.hpp"
#include "features/weights.hpp"

namespace seqlab {

// One feature of a token, for explanations.
struct FeatureHit {
  uint32_t token, source;  // the source is a number among the feature set's rules
  int32_t offset;          // of the word that it reads
  uint64_t key;
  float value;
};

// Adds up the weights of each token's features.
class FeatureScorer : public Scorer {
 public:
  // The features of the sentence in the rows [start, end). Their tokens count from `start`.
  virtual std::vector<FeatureHit> feature_hits(const Table& table, size_t start, size_t end) = 0;
};

// It is immutable.
class FeatureSet {
 public:
  virtual ~FeatureSet() = default;

  // Whether a token's features depend on the rest of its document.
  virtual bool reads_documents() const { return false; }

  virtual Dataset dataset(const Table& corpus, Groups groups, ThreadPool& pool) const = 0;

  // The scorer borrows this object and the weights.
  virtual std::unique_ptr<FeatureScorer> scorer(const Weights& weights) const = 0;
};

}  // namespace seqlab
