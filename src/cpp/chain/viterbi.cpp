#include "chain/viterbi.hpp"

namespace seqlab {

double viterbi(float* emissions, size_t num_tokens, const Transitions& transitions, Label* path) {
  if (num_tokens == 0) return 0;
  return transitions.kernels().viterbi(emissions, num_tokens, transitions.forward(), transitions.backward(),
                                       transitions.gains(), path);
}

}  // namespace seqlab
