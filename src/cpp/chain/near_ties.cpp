#include "chain/near_ties.hpp"

#include <algorithm>
#include <cfloat>
#include <cstring>

namespace seqlab {
namespace {

// A detour gains credit for rounding from at most this many tokens that are still to come. Credit is for the worst
// case, so this covers far longer detours, and without a limit every label of a long sequence would be a rival.
constexpr size_t kHorizon = 256;

// The number of labels for which row + into reaches `least`. It may read the padding, which reaches nothing.
int count_reaching(const float* row, const float* into, size_t num_labels, float least) {
  using Four = float __attribute__((vector_size(16)));
  using Counts = int32_t __attribute__((vector_size(16)));
  Counts counts{};
  for (size_t at = 0; at < num_labels; at += 4) {
    Four before, step;
    std::memcpy(&before, row + at, sizeof before);
    std::memcpy(&step, into + at, sizeof step);
    counts -= before + step >= least;
  }
  return counts[0] + counts[1] + counts[2] + counts[3];
}

}  // namespace

// Each of the two paths rounds once for each term, and four times in the lattice. Its rows drift as far as 256 from
// zero, and a label that matters is within five scores of that.
float rounding_error(size_t num_terms, double magnitude) {
  return std::min(FLT_EPSILON * (4 * 256 + (num_terms + 22) * magnitude), 1e30);
}

// Walks back from the last token, following each detour for as long as rounding could account for its lag.
bool NearTies::find(const float* lattice, size_t num_tokens, const Transitions& transitions, float error,
                    const Label* path) {
  const size_t num_labels = transitions.num_labels(), stride = transitions.stride();
  no_step_.resize(stride);
  rivals_.clear();
  bool tied = false;
  for (size_t token = num_tokens, first = 0; token-- > 0;) {
    const float* row = lattice + token * stride;
    const Label own = path[token];
    const float* onward =
        token + 1 < num_tokens ? transitions.scores_into(token + 1, path[token + 1]) : no_step_.data();
    const float credit = std::min(token + 1, kHorizon) * error;
    const size_t last = rivals_.size();
    if (first == last && count_reaching(row, onward, num_labels, row[own] + onward[own] - credit - error) == 1)
      continue;

    lags_.assign(num_labels, -kImpossible);
    const auto extend = [&](const float* into, float lag) {
      float best = kImpossible;
      for (size_t label = 0; label < num_labels; ++label) best = std::max(best, row[label] + into[label]);
      for (size_t label = 0; label < num_labels; ++label) {
        lags_[label] = std::min(lags_[label], best - (row[label] + into[label]) + (lag - error));
      }
    };
    for (; first < last; ++first) extend(transitions.scores_into(token + 1, rivals_[first].label), rivals_[first].lag);
    tied |= lags_[own] <= 0;
    extend(onward, 0);
    for (Label label = num_labels; label-- > 0;) {
      if (label == own || lags_[label] > credit) continue;
      rivals_.push_back({token, label, lags_[label]});
      tied |= token == 0;
    }
  }
  return tied;
}

// The exact best path lies among the rivals and the given one, so leaving the rest out changes none of its sums.
void NearTies::settle(const ExactScores& scores, size_t num_tokens, Label* path) {
  using enum ExactScores::Order;
  nodes_.clear();
  size_t first = 0, last = 0;  // the nodes of the token before
  auto rival = rivals_.rbegin();
  for (size_t token = 0; token < num_tokens; ++token) {
    const auto add = [&](Label label) {
      const double emission = scores.emission(token, label);
      Node node{0, first, label};
      for (size_t before = first; before < last; ++before) {
        const double step = scores.transition(token, nodes_[before].label, label);
        double score = nodes_[before].score + (scores.order == kStepFirst ? step + emission : step);
        if (scores.order == kLeftToRight) score += emission;
        if (before == first || score > node.score) node.score = score, node.before = before;
      }
      if (token == 0 || scores.order == kEmissionAfterwards) node.score += emission;
      nodes_.push_back(node);
    };
    const auto add_rivals_below = [&](Label limit) {
      for (; rival != rivals_.rend() && rival->token == token && rival->label < limit; ++rival) add(rival->label);
    };
    add_rivals_below(path[token]);
    add(path[token]);
    add_rivals_below(kNoLabel);
    first = last, last = nodes_.size();
  }
  size_t best = first;
  for (size_t at = first + 1; at < last; ++at) {
    const Node &node = nodes_[at], &leader = nodes_[best];
    const bool wins_tie = scores.ends_by_pair && node.before < leader.before;
    if (node.score > leader.score || (node.score == leader.score && wins_tie)) best = at;
  }
  for (size_t token = num_tokens; token-- > 0; best = nodes_[best].before) path[token] = nodes_[best].label;
}

}  // namespace seqlab
