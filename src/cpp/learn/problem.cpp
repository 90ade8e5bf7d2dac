#include "learn/problem.hpp"

#include "base/isa.hpp"

namespace seqlab {

void Problem::build_on(const Weights& earlier) {
  const size_t stride = padded(num_labels), matrix = num_labels * stride;
  for (size_t at = 0; at < matrix; ++at) fixed_transitions[at] += earlier.transitions()[at];
  fixed_emissions.assign(data.num_tokens() * stride, 0);
  if (earlier.has_edges()) fixed_edges.assign(data.num_tokens() * matrix, 0);

  Lookups lookups;
  for (size_t token = 0; token < data.num_tokens(); ++token) {
    for (const uint32_t& feature : data.token_features[token]) {
      lookups.add(data.features.keys[feature], 0);
      lookups.values.push_back(data.token_features.value_of(feature));
    }
    for (uint32_t entry : data.token_entries[token]) {
      for (uint32_t feature : data.entry_features[entry]) lookups.add(data.features.keys[feature], 0);
    }
    lookups.values.resize(lookups.keys.size(), 1);
    earlier.add_to(&fixed_emissions[token * stride], lookups);
    if (!earlier.has_edges()) continue;
    for (const uint32_t& edge : data.token_edges[token]) {
      lookups.add(data.edges.keys[edge], 0);
      lookups.values.push_back(data.token_edges.value_of(edge));
    }
    earlier.add_edges_to(&fixed_edges[token * matrix], lookups);
  }
}

void Problem::add_fixed_emissions(size_t sentence, float* emissions) const {
  const size_t stride = fixed_first.size(), size = data.sentence_size(sentence);
  const auto add = [](const float* scores, size_t count, float* to) {
    for (size_t at = 0; at < count; ++at) to[at] += scores[at];
  };
  add(fixed_first.data(), stride, emissions);
  add(fixed_last.data(), stride, emissions + (size - 1) * stride);
  if (fixed_emissions.empty()) return;
  add(&fixed_emissions[data.sentence_start(sentence) * stride], size * stride, emissions);
}

}  // namespace seqlab
