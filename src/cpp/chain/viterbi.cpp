#include "chain/viterbi.hpp"

#include <algorithm>

namespace seqlab {

double viterbi(float* emissions, size_t num_tokens, const Transitions& transitions, Label* path) {
  if (num_tokens == 0) return 0;
  const size_t num_labels = transitions.num_labels(), stride = transitions.stride();
  const auto best_source = [&](size_t token, size_t to) {
    const float *before = emissions + (token - 1) * stride, *into = transitions.scores_into(token, to);
    std::pair<float, Label> best{kImpossible, 0};
    for (Label from = 0; from < num_labels; ++from) {
      if (before[from] + into[from] > best.first) best = {before[from] + into[from], from};
    }
    return best;
  };
  double score = 0;
  for (size_t token = 0; token < num_tokens; ++token) {
    float* row = emissions + token * stride;
    for (size_t to = 0; token > 0 && to < num_labels; ++to) row[to] += best_source(token, to).first;
    path[token] = std::max_element(row, row + num_labels) - row;
    const float top = row[path[token]];
    score += top;
    for (size_t to = 0; top > kImpossible && to < num_labels; ++to) row[to] -= top;
  }
  for (size_t token = num_tokens - 1; token > 0; --token)
    path[token - 1] = best_source(token, path[token]).second;
  return score;
}

}  // namespace seqlab
