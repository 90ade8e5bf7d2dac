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

void check(const Buffer<float>& emissions, size_t stride) {
  int faults = 0;
  for (float score : emissions) faults |= overflows(score);
  if (!faults) return;
  const size_t token = (std::ranges::find_if(emissions, overflows) - emissions.begin()) / stride;
  throw DataError("token " + std::to_string(token) + ": its scores overflow; scale its values down");
}

}  // namespace

Predictor::Predictor(std::shared_ptr<const Weights> weights) : weights_(std::move(weights)) {
  transitions_.assign(weights_->transitions(), num_labels(), weights_->stride());
}

void Predictor::score(const KeyedSequences& batch, size_t sequence, Scratch& scratch) const {
  const size_t size = batch.sequence_size(sequence);
  const size_t* starts = &batch.token_starts[batch.sequence_starts[sequence]];
  Lookups& lookups = scratch.lookups;
  scratch.emissions.assign(size * weights_->stride(), 0);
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
    weights_->add_to(scratch.emissions.data(), lookups);
  }
  check(scratch.emissions, weights_->stride());
}

void Predictor::emissions(const KeyedSequences& batch, size_t sequence, Scratch& scratch,
                          float* by_token_and_label) const {
  score(batch, sequence, scratch);
  float* out = by_token_and_label + batch.sequence_starts[sequence] * num_labels();
  for (size_t at = 0; at < scratch.emissions.size(); at += weights_->stride()) {
    out = std::copy_n(&scratch.emissions[at], num_labels(), out);
  }
}

void Predictor::labels(const KeyedSequences& batch, size_t sequence, Scratch& scratch,
                       Label* by_token) const {
  const size_t size = batch.sequence_size(sequence);
  if (size == 0) return;
  score(batch, sequence, scratch);
  viterbi(scratch.emissions.data(), size, transitions_, by_token + batch.sequence_starts[sequence]);
}

}  // namespace seqlab
