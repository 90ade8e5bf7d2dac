// Inference on many sequences of a caller's scores, on threads. This is what seqlab.chain calls.
#pragma once

#include <functional>
#include <vector>

#include "chain/n_best.hpp"
#include "chain/sequence.hpp"

namespace seqlab {

struct SpanQuery {
  size_t start;
  std::vector<Label> labels;
  Label not_next;
};

// Outputs have no padding lanes, and those of floats must be zero beforehand. A sequence that has no path is an error.
struct Batch {
  std::vector<Sequence> sequences;
  std::vector<size_t> first_rows;  // where each sequence starts in an output that has a row for each token
  size_t num_labels = 0;
  const float* cost = nullptr;  // see SequenceReader
  size_t threads = 1;
  std::function<void()> poll;  // see ThreadPool

  void viterbi(int64_t* labels, double* scores) const;
  std::vector<std::vector<ScoredPath>> n_best(size_t count) const;
  void log_partition(double* out) const;
  void marginals(float* out) const;
  // out: [row][from][to]. A pair has the row of its second token, so a sequence's first row is not written.
  void pair_marginals(float* out) const;
  // out: [sequence][from][to]
  void transition_counts(float* out) const;
  // The log probability of each sequence's `pinned` labels, which may leave tokens open, and its gradient by the
  // emissions [row][label] and by the transitions [sequence][from][to]. It is minus infinity if no path has them.
  void log_likelihood(double* out, float* by_emissions, float* by_transitions) const;
  std::vector<std::vector<double>> span_probabilities(const std::vector<std::vector<SpanQuery>>& spans) const;

  // How many sequences need the log domain. Results do not show a fast path that has stopped working.
  size_t count_fallbacks() const;
};

}  // namespace seqlab
