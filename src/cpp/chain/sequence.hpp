// One sequence as a caller's arrays hold it, and the reader that checks it and lays it out for the chain.
#pragma once

#include <array>

#include "chain/transitions.hpp"

namespace seqlab {

// Borrowed floats or doubles, [matrix][row][column], with strides in bytes.
struct StridedScores {
  const char* data = nullptr;
  std::array<ptrdiff_t, 3> strides{};
  bool doubles = false;

  bool operator==(const StridedScores&) const = default;
};

struct Sequence {
  size_t num_tokens;
  StridedScores emissions, transitions;
  bool per_token;  // whether each token but the first has its own transitions

  // Each may be null. A label of -1 stands for none.
  const int64_t* pinned;   // [token]
  const uint8_t* allowed;  // [token][label]
  const int64_t* gold;     // [token]: each label's emission is raised by cost[gold][label]
};

// Keep one for each thread. Its errors say where in the sequence the fault is.
class SequenceReader {
 public:
  // cost: [gold][label], needed only for sequences that have gold labels.
  SequenceReader(size_t num_labels, const float* cost) : num_labels_(num_labels), cost_(cost) {}

  void read(const Sequence& sequence);
  float* emissions() { return emissions_.data(); }
  const Transitions& transitions() const { return transitions_; }

  // For a sequence that has no path: throws an error that names the first token that none reaches.
  [[noreturn]] void explain_no_path(const Sequence& sequence);

 private:
  void read_transitions(const Sequence& sequence);
  void constrain(const Sequence& sequence);
  Label checked_label(const int64_t* labels, size_t token, const char* name) const;

  size_t num_labels_;
  const float* cost_;
  Buffer<float> emissions_, matrices_;
  Transitions transitions_;
  StridedScores shared_;  // what transitions_ holds, if that is one matrix
};

}  // namespace seqlab
