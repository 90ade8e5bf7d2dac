#include "tagger/predictor.hpp"

#include <cmath>
#include <string>

#include "base/errors.hpp"
#include "chain/viterbi.hpp"

namespace seqlab {
namespace {

constexpr size_t kLookupsAtOnce = 2048;
constexpr float kMaxEmission = 1e36f;  // leaves the chain room for its sums

bool overflows(float score) { return !(std::abs(score) <= kMaxEmission); }

void check(const Buffer<float>& scores, size_t per_token, size_t first_token) {
  int faults = 0;
  for (float score : scores) faults |= overflows(score);
  if (!faults) return;
  const size_t token = first_token + (std::ranges::find_if(scores, overflows) - scores.begin()) / per_token;
  throw DataError("token " + std::to_string(token) + ": its scores overflow; scale its values down");
}

// Asks for the features of `size` tokens, whose keys begin at `starts`, calling answer() for a few at a time.
template <class Answer>
void look_up(const KeyedSequences& batch, const size_t* starts, size_t size, Lookups& lookups, Answer answer) {
  for (size_t first = 0, last = 1; last <= size; ++last) {
    if (starts[last] - starts[first] < kLookupsAtOnce && last < size) continue;
    const size_t from = starts[first], count = starts[last] - from;
    lookups.keys.resize(count);
    lookups.rows.resize(count);
    lookups.values.resize(batch.all_ones ? 0 : count);
    std::copy_n(batch.keys.data() + from, count, lookups.keys.data());
    std::copy_n(batch.values.data() + from, lookups.values.size(), lookups.values.data());
    for (; first < last; ++first) {
      std::fill_n(lookups.rows.data() + (starts[first] - from), starts[first + 1] - starts[first], first);
    }
    answer();
  }
}

}  // namespace

Predictor::Predictor(std::shared_ptr<const Weights> weights) : weights_(std::move(weights)) {
  transitions_.assign(weights_->transitions(), num_labels(), weights_->stride());
}

const Transitions& Predictor::score(const KeyedSequences& batch, size_t sequence, Scratch& scratch) const {
  const size_t size = batch.sequence_size(sequence), stride = weights_->stride();
  const size_t* starts = &batch.token_starts[batch.sequence_starts[sequence]];
  scratch.emissions.assign(size * stride, 0);
  look_up(batch, starts, size, scratch.lookups, [&] { weights_->add_to(scratch.emissions.data(), scratch.lookups); });
  check(scratch.emissions, stride, 0);
  if (!weights_->has_transition_features() || size < 2) return transitions_;

  const size_t matrix = num_labels() * stride;
  scratch.transition_scores.resize((size - 1) * matrix);
  for (size_t t = 1; t < size; ++t)
    std::copy_n(weights_->transitions(), matrix, &scratch.transition_scores[(t - 1) * matrix]);
  look_up(batch, starts + 1, size - 1, scratch.lookups,
          [&] { weights_->add_transition_features_to(scratch.transition_scores.data(), scratch.lookups); });
  check(scratch.transition_scores, matrix, 1);
  scratch.transitions.assign(scratch.transition_scores.data(), num_labels(), stride, size - 1);
  return scratch.transitions;
}

void Predictor::emissions(const KeyedSequences& batch, size_t sequence, Scratch& scratch,
                          float* by_token_and_label) const {
  score(batch, sequence, scratch);
  float* out = by_token_and_label + batch.sequence_starts[sequence] * num_labels();
  for (size_t at = 0; at < scratch.emissions.size(); at += weights_->stride()) {
    out = std::copy_n(&scratch.emissions[at], num_labels(), out);
  }
}

void Predictor::labels(const KeyedSequences& batch, size_t sequence, Scratch& scratch, Label* by_token) const {
  const size_t size = batch.sequence_size(sequence);
  if (size == 0) return;
  const Transitions& transitions = score(batch, sequence, scratch);
  viterbi(scratch.emissions.data(), size, transitions, by_token + batch.sequence_starts[sequence]);
}

bool ExactPredictor::decode(const KeyedSequences& batch, size_t sequence, Scratch& scratch, NearTies& ties,
                            Label* path) const {
  const size_t size = batch.sequence_size(sequence), uses = 1 + weights().has_transition_features();
  const Transitions& transitions = score(batch, sequence, scratch);
  viterbi(scratch.emissions.data(), size, transitions, path);
  const auto [num_features, sum] = batch.heaviest_token(sequence);
  const float error = rounding_error(num_features, largest_weight_ * (uses * sum + 1));
  return ties.find(scratch.emissions.data(), size, transitions, error, path);
}

}  // namespace seqlab
