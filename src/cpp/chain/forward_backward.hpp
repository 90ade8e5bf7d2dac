// The probabilities of labels, pairs and spans, summed over all paths.
#pragma once

#include <span>

#include "chain/log_domain.hpp"
#include "chain/transitions.hpp"

namespace seqlab {

// Keep one for each thread: it reuses its buffers.
class ForwardBackward {
 public:
  // Returns log Z, or minus infinity if there is no path (all probabilities are then 0). Borrows both
  // arguments until the next run.
  double run(const float* emissions, size_t num_tokens, const Transitions& transitions) {
    return log_domain_.run(emissions, num_tokens, transitions);
  }

  // out: [token][stride], with 0 in the padding lanes.
  void marginals(float* out) const { log_domain_.marginals(out); }

  // out[matrix][from][stride] += weight * P(from, to), summed over the tokens when they share one matrix.
  void add_pair_marginals(float weight, float* out) const { log_domain_.add_pair_marginals(weight, out); }

  // P(the tokens from `start` take `labels`, one or more, and the next token, if any, is not `not_next`).
  double span_probability(size_t start, std::span<const Label> labels, Label not_next = kNoLabel) const {
    return log_domain_.span_probability(start, labels, not_next);
  }

 private:
  LogDomainChain log_domain_;
};

}  // namespace seqlab
