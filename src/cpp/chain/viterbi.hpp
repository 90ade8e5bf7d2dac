// The best path.
#pragma once

#include "chain/transitions.hpp"

namespace seqlab {

// Returns the best score, or minus infinity if there is no path. `path` gets valid label numbers whatever the
// input. Ties go to the lowest label, from the last token backwards.
//
// Overwrites `emissions` with the lattice: the best score of a path that ends in each label at each token,
// less a constant for each token.
double viterbi(float* emissions, size_t num_tokens, const Transitions& transitions, Label* path);

}  // namespace seqlab
