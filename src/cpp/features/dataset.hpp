// The features of a training set, on two levels. A token has features of its own and entries, such as "the
// word before me is 'acute'". An entry has features too, which all the tokens that have the entry share.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "features/vocabulary.hpp"
#include "rows/lists.hpp"

namespace seqlab {

// The size of some values.
class ValueScale {
 public:
  void add(double value) {
    if (value == 0) return;
    ++count_;
    squares_ += value * value;
    if (value != 1) logs_ += std::log(value * value);
  }

  double mean_square() const { return count_ ? std::clamp(squares_ / count_, 1e-30, 1e30) : 1; }

  // Their mean square, unless a few outliers put that far above the geometric mean.
  double typical_square() const { return count_ ? std::clamp(8 * std::exp(logs_ / count_), 1e-30, mean_square()) : 1; }

 private:
  double count_ = 0, squares_ = 0, logs_ = 0;
};

struct Dataset {
  std::vector<uint32_t> sentence_ends;  // no sentence is empty
  Lists token_features;                 // all lists of features may have values
  Lists token_entries;
  Lists entry_features;
  Lists token_transition_features;  // features of the step into a token, with a weight for each pair of labels

  // Only public features get weights.
  Vocabulary features, transition_features;

  size_t num_sentences() const { return sentence_ends.size(); }
  size_t num_tokens() const { return sentence_ends.empty() ? 0 : sentence_ends.back(); }
  size_t sentence_start(size_t sentence) const { return sentence ? sentence_ends[sentence - 1] : 0; }
  size_t sentence_size(size_t sentence) const { return sentence_ends[sentence] - sentence_start(sentence); }

  double features_per_token() const;

  // The typical sum of a token's squared values. Those of `large_features(limit)` count as 1, unless they are the most.
  double squared_norm(double limit) const;

  float largest_value() const;  // in size, among the tokens' own features; 0 if they have no values

  // The tokens' own features whose values, zeros aside, have a root mean square above `limit`.
  struct LargeFeature {
    uint32_t number;
    double size;  // the root of a mean square in which each value counts by its square, so a long tail tells
  };
  std::vector<LargeFeature> large_features(double limit) const;
};

// For each token of a corpus, its group, or GroupCounter::kPublic where its text may be kept however rare it is.
using Groups = std::span<const uint32_t>;

}  // namespace seqlab
