// The last line of an SVM^hmm model, which holds its weights: `1 index:weight ... #`.
#pragma once

#include <string>

#include "features/weights.hpp"

namespace seqlab::svm_hmm {

// A label c, from 1, or a pair p L + c is a run. A transition's index is its run, and that of feature f with a
// run is first_emission() + F run + f.
struct Shape {
  uint64_t num_features, num_labels;
  bool transitions, transition_features;

  uint64_t num_runs(bool pairs) const { return num_labels + (pairs ? num_labels * num_labels : 0); }
  uint64_t first_emission() const { return 1 + num_runs(transitions); }
  uint64_t dimension() const { return first_emission() + num_features * (1 + num_runs(transition_features)); }
};

// Throws ModelError if the line is damaged.
WeightArrays<Owned> read_weights(std::string_view line, Shape shape);

std::string write_weights(const WeightArrays<Borrowed>& arrays, Shape shape);

}  // namespace seqlab::svm_hmm
