// The best few paths.
#pragma once

#include <vector>

#include "chain/transitions.hpp"

namespace seqlab {

struct ScoredPath {
  std::vector<Label> labels;
  double score;
};

// Up to `count` possible paths, best first. The first is the one that viterbi finds.
std::vector<ScoredPath> n_best(const float* emissions, size_t num_tokens, const Transitions& transitions,
                               size_t count);

}  // namespace seqlab
