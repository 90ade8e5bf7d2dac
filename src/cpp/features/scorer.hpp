// What a tagger needs of a model: the label scores of a sentence's tokens.
#pragma once

#include <memory>

#include "base/team.hpp"
#include "features/dataset.hpp"
#include "features/weights.hpp"
#include "text/table.hpp"

namespace seqlab {

// Serves one thread, so it may keep caches. They never change a result.
class Scorer {
 public:
  virtual ~Scorer() = default;

  // Writes emissions[token][stride] for the sentence in the rows [start, end).
  virtual void score(const Table& table, size_t start, size_t end, float* emissions) = 0;

  // Adds to transitions[token - 1][from][stride] what depends on the input. Called only if the model has
  // edges.
  virtual void add_edges(const Table&, size_t /*start*/, size_t /*end*/, float* /*transitions*/) {}
};

// A way to describe tokens, the same in training and in tagging. Immutable.
class FeatureSet {
 public:
  virtual ~FeatureSet() = default;

  virtual Dataset dataset(const Table& corpus, Groups groups, Team& team) const = 0;

  // The scorer borrows this object and the weights.
  virtual std::unique_ptr<Scorer> scorer(const Weights& weights) const = 0;
};

}  // namespace seqlab
