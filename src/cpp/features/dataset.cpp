#include "features/dataset.hpp"

namespace seqlab {

double Dataset::features_per_token() const {
  size_t total = token_features.items.size() + token_transition_features.items.size();
  for (uint32_t entry : token_entries.items) total += entry_features[entry].size();
  return static_cast<double>(total) / std::max<size_t>(num_tokens(), 1);
}

double Dataset::squared_norm() const {
  std::vector<float> squares(entry_features.size());
  for (size_t entry = 0; entry < squares.size(); ++entry) {
    for (const uint32_t& feature : entry_features[entry]) {
      squares[entry] += std::pow(entry_features.value_of(feature), 2.0f);
    }
  }
  ValueScale scale;
  for (float value : token_features.values) scale.add(value);
  double total = (token_features.items.size() + token_transition_features.items.size()) * scale.typical_square();
  for (uint32_t entry : token_entries.items) total += squares[entry];
  return total / std::max<size_t>(num_tokens(), 1);
}

float Dataset::largest_value() const {
  float largest = 0;
  for (float value : token_features.values) largest = std::max(largest, std::abs(value));
  return largest;
}

}  // namespace seqlab
