// Builds a dataset from features that the caller made.
#pragma once

#include "features/dataset.hpp"
#include "features/keyed_sequences.hpp"

namespace seqlab {

// Adds the batch to the dataset, and calls on_new(place in the batch) for each new feature.
template <class OnNew>
void append(const KeyedSequences& batch, Dataset& data, OnNew on_new) {
  constexpr size_t kAhead = 16;
  Lists& lists = data.token_features;
  if (!batch.all_ones || !lists.values.empty()) {
    lists.values.resize(lists.items.size(), 1);
    lists.values.insert(lists.values.end(), batch.values.begin(), batch.values.end());
  }
  for (size_t token = 0; token < batch.num_tokens(); ++token) {
    for (size_t at = batch.token_starts[token]; at < batch.token_starts[token + 1]; ++at) {
      data.features.numbers.prefetch(batch.keys[std::min(at + kAhead, batch.keys.size() - 1)]);
      const auto [number, is_new] = data.features.numbers.intern(batch.keys[at]);
      lists.items.push_back(number);
      if (!is_new) continue;
      data.features.keys.push_back(batch.keys[at]);
      data.features.group_counters.emplace_back(GroupCounter{}).see(GroupCounter::kPublic);
      on_new(at);
    }
    lists.close();
  }
  if (lists.size() > INT32_MAX) throw DataError("the data is past the limit of 2 billion tokens");
  for (size_t sequence = 0; sequence < batch.num_sequences(); ++sequence) {
    if (const size_t size = batch.sequence_size(sequence)) data.sentence_ends.push_back(data.num_tokens() + size);
  }
}

}  // namespace seqlab
