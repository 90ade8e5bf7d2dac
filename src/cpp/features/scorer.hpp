// What the decoder needs of a model: the label scores of a sentence's tokens.
#pragma once

#include <memory>

#include "features/document_view.hpp"

namespace seqlab {

// Serves one thread, so it may keep caches. They never change a result.
class Scorer {
 public:
  virtual ~Scorer() = default;

  // Says that the documents up to the sentence `last` will be begun in turn, so that it may work ahead. A call with 0
  // follows them.
  virtual void look_ahead(size_t /*last*/) {}

  // Comes before the document's sentences are scored. `whole` says that its words will be read as a document.
  virtual void begin(DocumentView&, bool /*whole*/) {}

  // Writes emissions[token][stride] for the sentence in the rows [start, end).
  virtual void score(const Table& table, size_t start, size_t end, float* emissions) = 0;

  // Adds to transitions[token - 1][from][stride] what depends on the input. It is called only if the factory has
  // transition features.
  virtual void add_transition_features(const Table&, size_t /*start*/, size_t /*end*/, float* /*transitions*/) {}
};

// Holds the weights of one kind of scorer, and makes a Scorer for each thread. It is immutable.
class ScorerFactory {
 public:
  virtual ~ScorerFactory() = default;

  virtual size_t num_labels() const = 0;

  // Whether a sentence's scores depend on the rest of its document.
  virtual bool reads_documents() const { return false; }

  // Whether the scores of transitions depend on the input.
  virtual bool has_transition_features() const { return false; }

  // The scorer borrows this object.
  virtual std::unique_ptr<Scorer> scorer() const = 0;
};

}  // namespace seqlab
