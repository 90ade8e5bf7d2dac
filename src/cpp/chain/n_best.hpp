// The best few paths.
#pragma once

#include <functional>
#include <vector>

#include "chain/transitions.hpp"

namespace seqlab {

struct ScoredPath {
  std::vector<Label> labels;
  double score;
};

// Up to `count` possible paths, best first. The first is the one that viterbi finds. `poll` is called
// once a path, and throws to end the search.
std::vector<ScoredPath> n_best(const float* emissions, size_t num_tokens, const Transitions& transitions, size_t count,
                               const std::function<void()>& poll = {});

}  // namespace seqlab
