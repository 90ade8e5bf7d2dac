// Labels SVM^hmm's test data, and counts the mistakes.
#pragma once

#include "svm_hmm/data_reader.hpp"
#include "tagger/predictor.hpp"

namespace seqlab::svm_hmm {

class Classifier {
 public:
  explicit Classifier(std::shared_ptr<const Weights> weights) : predictor_(std::move(weights)) {}

  void classify(const Examples& examples);

  std::string predictions;  // a line for each token
  size_t wrong_tokens = 0, wrong_sequences = 0;

 private:
  void decode(const KeyedSequences& features, size_t sequence);

  ExactPredictor predictor_;
  Predictor::Scratch scratch_;
  NearTies ties_;
  std::vector<Label> path_;
};

}  // namespace seqlab::svm_hmm
