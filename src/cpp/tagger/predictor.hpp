// From the caller's own features to scores and labels.
#pragma once

#include <memory>

#include "chain/near_ties.hpp"
#include "features/keyed_sequences.hpp"
#include "features/weights.hpp"

namespace seqlab {

// Immutable, so threads may share it.
class Predictor {
 public:
  // The buffers of one thread.
  struct Scratch {
    Lookups lookups;
    Buffer<float> emissions;          // [token][stride]
    Buffer<float> transition_scores;  // with transition features: [token - 1][from][stride]
    Transitions transitions;
  };

  explicit Predictor(std::shared_ptr<const Weights> weights);

  size_t num_labels() const { return weights_->num_labels(); }
  const Weights& weights() const { return *weights_; }

  // Leaves a sequence's emissions in `scratch`, and returns its transitions. If the weights have transition features, a
  // token's features serve as the transition features of the step into it too.
  const Transitions& score(const KeyedSequences& batch, size_t sequence, Scratch& scratch) const;

  // Each writes one sequence's part of a result for the whole batch, and throws DataError if a score
  // overflows.
  void emissions(const KeyedSequences& batch, size_t sequence, Scratch& scratch, float* by_token_and_label) const;
  void labels(const KeyedSequences& batch, size_t sequence, Scratch& scratch, Label* by_token) const;

 private:
  std::shared_ptr<const Weights> weights_;
  Transitions transitions_;
};

// A predictor for another tool's model, which finds where that tool's arithmetic has to decide.
class ExactPredictor : public Predictor {
 public:
  explicit ExactPredictor(std::shared_ptr<const Weights> given)
      : Predictor(std::move(given)), largest_weight_(weights().largest()) {}

  // Writes the labels of a sequence that has tokens. If it returns true, `ties.settle` must finish the work.
  bool decode(const KeyedSequences& batch, size_t sequence, Scratch& scratch, NearTies& ties, Label* path) const;

 private:
  double largest_weight_;
};

}  // namespace seqlab
