// The features of a training set, on two levels. A token has features of its own and entries, such as "the
// word before me is 'acute'". An entry has features too, which all the tokens that have the entry share.
#pragma once

#include <span>
#include <vector>

#include "rows/lists.hpp"
#include "features/vocabulary.hpp"

namespace seqlab {

struct Dataset {
  std::vector<uint32_t> sentence_ends;  // no sentence is empty
  Lists token_features;                 // these and token_edges may have values
  Lists token_entries;
  Lists entry_features;
  Lists token_edges;  // features of the step into a token, with a weight for each pair of labels

  // Only public features get weights.
  Vocabulary features, edges;

  size_t num_sentences() const { return sentence_ends.size(); }
  size_t num_tokens() const { return sentence_ends.empty() ? 0 : sentence_ends.back(); }
  size_t sentence_start(size_t sentence) const { return sentence ? sentence_ends[sentence - 1] : 0; }
  size_t sentence_size(size_t sentence) const { return sentence_ends[sentence] - sentence_start(sentence); }

  double features_per_token() const {
    size_t total = token_features.items.size() + token_edges.items.size();
    for (uint32_t entry : token_entries.items) total += entry_features[entry].size();
    return static_cast<double>(total) / std::max<size_t>(num_tokens(), 1);
  }

  // The mean over tokens of the sum of their squared values.
  double squared_norm_per_token() const {
    double beyond_ones = 0;
    for (const Lists* lists : {&token_features, &token_edges}) {
      for (double value : lists->values) beyond_ones += value * value - 1;
    }
    return features_per_token() + beyond_ones / std::max<size_t>(num_tokens(), 1);
  }
};

// For each token of a corpus, its group, or Witness::kPublic where its text may be kept however rare it is.
using Groups = std::span<const uint32_t>;

}  // namespace seqlab
