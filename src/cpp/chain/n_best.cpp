// Every path but the best is a detour from a better one: it shares that path's labels after some token, takes
// another label there, and has the best labels before it. Viterbi's lattice gives each detour's exact score,
// so a path costs one sweep over the lattice however many ties there are (Lawler's partitioning).
#include "chain/n_best.hpp"

#include <algorithm>
#include <set>

#include "chain/viterbi.hpp"

namespace seqlab {
namespace {

struct Detour {
  double score;
  size_t parent, token;
  Label label;

  bool operator<(const Detour& other) const { return score > other.score; }
};

}  // namespace

std::vector<ScoredPath> n_best(const float* emissions, size_t num_tokens, const Transitions& transitions, size_t count,
                               const std::function<void()>& poll) {
  const size_t num_labels = transitions.num_labels(), stride = transitions.stride();
  Buffer<float> lattice(emissions, emissions + num_tokens * stride);
  ScoredPath path{std::vector<Label>(num_tokens), 0};
  path.score = viterbi(lattice.data(), num_tokens, transitions, path.labels.data());
  if (count == 0 || !(path.score > kImpossible)) return {};

  std::vector<ScoredPath> paths;
  std::multiset<Detour> detours;
  std::vector<float> choices(num_labels);
  size_t num_free = num_tokens;  // the tokens before the path's own detour
  while (true) {
    if (poll) poll();
    const size_t num_wanted = count - paths.size() - 1;
    for (size_t token = num_free; token-- > 0;) {
      std::copy_n(&lattice[token * stride], num_labels, choices.begin());
      if (token + 1 < num_tokens) {
        const float* into = transitions.scores_into(token + 1, path.labels[token + 1]);
        for (size_t label = 0; label < num_labels; ++label) choices[label] += into[label];
      }
      const Label best = path.labels[token] = std::ranges::max_element(choices) - choices.begin();
      for (Label label = 0; label < num_labels && num_wanted > 0; ++label) {
        const double score = path.score - (double{choices[best]} - choices[label]);
        const bool full = detours.size() == num_wanted;
        if (label == best || !(score > (full ? detours.rbegin()->score : kImpossible))) continue;
        if (full) detours.erase(std::prev(detours.end()));
        detours.insert({score, paths.size(), token, label});
      }
    }
    paths.push_back(std::move(path));
    if (detours.empty()) return paths;
    const Detour next = detours.extract(detours.begin()).value();
    path = {paths[next.parent].labels, next.score};
    path.labels[next.token] = next.label;
    num_free = next.token;
  }
}

}  // namespace seqlab
