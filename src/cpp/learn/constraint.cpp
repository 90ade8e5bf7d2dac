#include "learn/constraint.hpp"

#include <bit>

#include "base/hash.hpp"

namespace seqlab {

uint64_t Relabelling::key(const Problem& problem) const {
  uint64_t hash = 0;
  for (size_t token = first; token < last; ++token) {
    const Label label = labels[token - first];
    if (label != problem.labels[token]) hash = mix(hash, uint64_t{token} << 32 | label);
  }
  return hash;
}

Constraint ConstraintMaker::make(const SentenceScorer& scorer, const float* costs, const Relabelling& wrong) {
  const Problem& problem = scorer.problem;
  const Label* gold = problem.labels.data();
  const size_t stride = scorer.layout.stride;
  const size_t start = problem.data.sentence_start(wrong.sentence), end = problem.data.sentence_ends[wrong.sentence];
  const auto label_at = [&](size_t token) {
    return token >= wrong.first && token < wrong.last ? wrong.labels[token - wrong.first] : gold[token];
  };
  const auto with_sign = [&](float sign) {
    return [this, sign](size_t index, float value) { found_.push_back({static_cast<uint32_t>(index), sign * value}); };
  };

  double loss = 0;
  const auto add_token = [&](size_t token, Label label, float sign) {
    scorer.for_each_weight(token, label, with_sign(sign));
    if (token == start) loss -= sign * problem.fixed_first[label];
    if (token + 1 == end) loss -= sign * problem.fixed_last[label];
    if (!problem.fixed_emissions.empty()) loss -= sign * problem.fixed_emissions[token * stride + label];
  };
  const auto add_step = [&](size_t token, Label from, Label to, float sign) {
    scorer.for_each_weight(token, from, to, with_sign(sign));
    loss -= sign * problem.fixed_transitions[from * stride + to];
    if (problem.fixed_transition_features.empty()) return;
    loss -= sign * problem.fixed_transition_features[(token * problem.num_labels + from) * stride + to];
  };

  found_.clear();
  for (size_t token = wrong.first; token < std::min(wrong.last + 1, end); ++token) {
    const Label label = label_at(token);
    if (label != gold[token]) {
      loss += costs[gold[token] * stride + label];
      add_token(token, gold[token], 1);
      add_token(token, label, -1);
    }
    if (token > start && (label != gold[token] || label_at(token - 1) != gold[token - 1])) {
      add_step(token, gold[token - 1], gold[token], 1);
      add_step(token, label_at(token - 1), label, -1);
    }
  }
  return {merged(), loss};
}

size_t ConstraintMaker::slot_of(uint32_t index) const {
  size_t slot = index * 0x9e3779b97f4a7c15 >> shift_;
  // One test, which is rarely true, where asking first whether the slot is free would be a coin toss.
  while (std::min(table_[slot].index ^ index, ~table_[slot].index) != 0) slot = (slot + 1) & UINT64_MAX >> shift_;
  return slot;
}

std::vector<Term> ConstraintMaker::merged() {
  for (uint32_t slot : used_slots_) table_[slot] = {kFree, 0};
  const size_t size = std::bit_ceil(std::min(16 * found_.size(), 2 * found_.size() + 8192) + 2);
  table_.resize(std::max(size, table_.size()), {kFree, 0});
  shift_ = 64 - std::countr_zero(size);

  used_slots_.resize(found_.size());
  size_t count = 0;
  for (const Term& term : found_) {
    const size_t slot = used_slots_[count] = slot_of(term.index);
    count += table_[slot].index == kFree;
    table_[slot] = {term.index, table_[slot].value + term.value};
  }
  used_slots_.resize(count);

  count = 0;
  for (uint32_t slot : used_slots_) {
    found_[count] = table_[slot];
    count += table_[slot].value != 0;
  }
  return {found_.begin(), found_.begin() + count};
}

double ConstraintMaker::product(const Constraint& other) const {
  double sum = 0;
  for (const Term& term : other.terms) sum += double{term.value} * table_[slot_of(term.index)].value;
  return sum;
}

}  // namespace seqlab
