// The BiLSTM that scores a sentence's tokens. Immutable.
#pragma once

#include "features/feature_set.hpp"
#include "neural/word_encoder.hpp"

namespace seqlab {

struct Network final : ScorerFactory {
  // `features` are what a linear model would read. Each has a vector here, and a token's input has the tanh of their
  // sum. Throws ModelError unless the tensors fit together.
  Network(const Tensors& tensors, std::shared_ptr<const FeatureSet> features, const NumberMask& number_mask);

  size_t num_labels() const override { return num_outputs; }
  bool reads_documents() const override { return feature_vectors && features->reads_documents(); }
  std::unique_ptr<Scorer> scorer() const override;

  std::shared_ptr<const FeatureSet> features;
  std::optional<Weights> feature_vectors;
  WordEncoder words;
  BiLstm lstm;
  size_t num_outputs;
  std::array<Matrix, 2> output;  // for each direction
  Buffer<float> output_bias;
};

}  // namespace seqlab
