#include "svm_hmm/classifier.hpp"

#include "base/errors.hpp"
#include "chain/viterbi.hpp"

namespace seqlab::svm_hmm {

void Classifier::classify(const Examples& examples) {
  for (size_t sequence = 0, token = 0; sequence < examples.features.num_sequences(); ++sequence) {
    try {
      decode(examples.features, sequence);
    } catch (const DataError& error) {
      throw DataError("line " + std::to_string(examples.first_lines[sequence]) + ": in this sentence, " + error.what());
    }
    const size_t wrong_before = wrong_tokens;
    for (Label label : path_) {
      wrong_tokens += label != examples.labels[token++];
      char line[16], *end = std::to_chars(line, line + 12, label + 1).ptr;
      *end++ = '\n';
      predictions.append(line, end);
    }
    wrong_sequences += wrong_tokens > wrong_before;
  }
}

// Where best paths end in different labels, SVM^hmm takes the one whose label before that is lowest.
void Classifier::decode(const KeyedSequences& features, size_t sequence) {
  const size_t size = features.sequence_size(sequence), num_labels = predictor_.num_labels();
  const Transitions& transitions = predictor_.score(features, sequence, scratch_);
  path_.resize(size);
  viterbi(scratch_.emissions.data(), size, transitions, path_.data());
  if (size < 2) return;

  float* last_row = &scratch_.emissions[(size - 1) * transitions.stride()];
  const float* row_before = last_row - transitions.stride();
  std::pair<Label, Label> ending(path_[size - 2], path_.back());
  for (Label label = path_.back() + 1; label < num_labels; ++label) {
    if (last_row[label] != last_row[path_.back()]) continue;
    const float* into = transitions.scores_into(size - 1, label);
    Label before = 0;
    for (Label from = 1; from < num_labels; ++from) {
      if (row_before[from] + into[from] > row_before[before] + into[before]) before = from;
    }
    ending = std::min(ending, {before, label});
  }
  if (ending.second == path_.back()) return;
  predictor_.score(features, sequence, scratch_);
  std::fill_n(last_row, ending.second, kImpossible);
  viterbi(scratch_.emissions.data(), size, transitions, path_.data());
}

}  // namespace seqlab::svm_hmm
