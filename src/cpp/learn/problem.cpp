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
    for (uint32_t edge : data.token_edges[token]) lookups.add(data.edges.keys[edge], 0);
    earlier.add_edges_to(&fixed_edges[token * matrix], lookups);
  }
}

}  // namespace seqlab
