#include "tagger/scheme.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/isa.hpp"

namespace seqlab {

Scheme::Scheme(std::vector<Role> roles, bool constrained) : roles_(std::move(roles)), constrained_(constrained) {
  const size_t stride = padded(num_labels());
  transitions.assign(num_labels() * stride, 0);
  first.assign(stride, 0);
  last.assign(stride, 0);
  labels_of_type_.resize(num_labels());
  for (Label label = 0; label < num_labels(); ++label) {
    if (roles_[label].type == Role::kOutside) continue;
    if (roles_[label].type >= num_labels()) throw ModelError("the model is damaged: a label has no type");
    labels_of_type_[roles_[label].type].push_back(label);
  }
  if (!constrained) return;

  // Where a scheme has labels that end a span, every span must end in one.
  const bool marks_ends = std::ranges::any_of(roles_, [](Role role) { return role.closes && !role.opens; });
  const auto may_start = [&](Label label) { return roles_[label].type == Role::kOutside || roles_[label].opens; };
  const auto may_end = [&](Label label) {
    return roles_[label].type == Role::kOutside || roles_[label].closes || !marks_ends;
  };
  for (Label from = 0; from < num_labels(); ++from) {
    if (!may_start(from)) first[from] = kImpossible;
    if (!may_end(from)) last[from] = kImpossible;
    for (Label to = 0; to < num_labels(); ++to) {
      if (!joins(from, to) && !(may_end(from) && may_start(to))) transitions[from * stride + to] = kImpossible;
    }
  }
}

double Scheme::span_probability(const ForwardBackward& chain, std::span<const Label> labels, size_t start,
                                size_t stop) const {
  const uint32_t type = roles_[labels[start]].type;
  if (!constrained_) return any_spelling_probability(chain, labels.size(), start, stop, type);
  // A well-formed span has one spelling, and at most one label could prolong it.
  Label prolonging = kNoLabel;
  for (Label next : labels_of_type_[type]) {
    if (joins(labels[stop - 1], next)) prolonging = next;
  }
  return std::min(1.0, chain.span_probability(start, labels.subspan(start, stop - start), prolonging));
}

// By inclusion and exclusion: the paths that join [start, stop), less those that also join the token before
// or the one after, plus those that join both.
double Scheme::any_spelling_probability(const ForwardBackward& chain, size_t num_tokens, size_t start, size_t stop,
                                        uint32_t type) const {
  const std::vector<Label>& candidates = labels_of_type_[type];
  const auto inner = std::ranges::find_if(candidates, [&](Label label) { return joins(label, label); });
  const auto joined = [&](size_t from, size_t to) {
    if (to - from > 2 && inner == candidates.end()) return 0.0;
    std::vector<Label> run(to - from, inner == candidates.end() ? 0 : *inner);
    double total = 0;
    for (Label opening : candidates) {
      for (Label closing : candidates) {
        if (run.size() == 1 ? opening != closing : roles_[opening].closes || roles_[closing].opens) continue;
        run.front() = opening;
        run.back() = closing;
        total += chain.span_probability(from, run);
      }
    }
    return total;
  };
  const bool before = start > 0, after = stop < num_tokens;
  double total = joined(start, stop);
  if (before) total -= joined(start - 1, stop);
  if (after) total -= joined(start, stop + 1);
  if (before && after) total += joined(start - 1, stop + 1);
  return std::clamp(total, 0.0, 1.0);
}

}  // namespace seqlab
