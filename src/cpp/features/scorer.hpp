// What a tagger needs of a model: the label scores of a sentence's tokens.
#pragma once

#include <memory>

#include "base/team.hpp"
#include "features/dataset.hpp"
#include "features/passage.hpp"
#include "features/weights.hpp"
#include "text/table.hpp"

namespace seqlab {

// One feature of a token, for explanations.
struct Firing {
  uint32_t token, source;  // the source is a number among the feature set's rules
  int32_t offset;          // of the word that it reads
  uint64_t key;
  float value;
};

// Serves one thread, so it may keep caches. They never change a result.
class Scorer {
 public:
  virtual ~Scorer() = default;

  // Says that the documents up to the sentence `last` will be begun in turn, so that it may work ahead. A call with 0
  // follows them.
  virtual void look_ahead(size_t /*last*/) {}

  // Comes before the passage's sentences are scored. `whole` says that its words will be read as a document.
  virtual void begin(Passage&, bool /*whole*/) {}

  virtual std::vector<Firing> firings(const Table& table, size_t start, size_t end) = 0;

  // Writes emissions[token][stride] for the sentence in the rows [start, end).
  virtual void score(const Table& table, size_t start, size_t end, float* emissions) = 0;

  // Adds to transitions[token - 1][from][stride] what depends on the input. Called only if the model has
  // edges.
  virtual void add_edges(const Table&, size_t /*start*/, size_t /*end*/, float* /*transitions*/) {}
};

// What a tagger holds of a model beside its linear weights. Immutable.
class ScorerMaker {
 public:
  virtual ~ScorerMaker() = default;

  // Whether a sentence's scores depend on the rest of its document.
  virtual bool reads_documents() const { return false; }

  // The scorer borrows this object and the weights.
  virtual std::unique_ptr<Scorer> scorer(const Weights& weights) const = 0;
};

// A way to describe tokens, the same in training and in tagging.
class FeatureSet : public ScorerMaker {
 public:
  virtual Dataset dataset(const Table& corpus, Groups groups, Team& team) const = 0;
};

}  // namespace seqlab
