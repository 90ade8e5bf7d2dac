#include "features/dataset.hpp"

namespace seqlab {

double Dataset::features_per_token() const {
  size_t total = token_features.items.size() + token_transition_features.items.size();
  for (uint32_t entry : token_entries.items) total += entry_features[entry].size();
  return static_cast<double>(total) / std::max<size_t>(num_tokens(), 1);
}

double Dataset::squared_norm(double limit) const {
  std::vector<float> squares(entry_features.size());
  for (size_t entry = 0; entry < squares.size(); ++entry) {
    for (const uint32_t& feature : entry_features[entry]) {
      squares[entry] += std::pow(entry_features.value_of(feature), 2.0f);
    }
  }
  std::vector<bool> is_large(features.size());
  for (const LargeFeature& feature : large_features(limit)) is_large[feature.number] = true;
  const size_t count = token_features.values.size();
  size_t num_large = 0;
  for (size_t at = 0; at < count; ++at) num_large += is_large[token_features.items[at]];
  ValueScale scale;
  for (size_t at = 0; at < count; ++at) {
    scale.add(2 * num_large <= count && is_large[token_features.items[at]] ? 1 : token_features.values[at]);
  }
  double total = (token_features.items.size() + token_transition_features.items.size()) * scale.typical_square();
  for (uint32_t entry : token_entries.items) total += squares[entry];
  return total / std::max<size_t>(num_tokens(), 1);
}

float Dataset::largest_value() const {
  float largest = 0;
  for (float value : token_features.values) largest = std::max(largest, std::abs(value));
  return largest;
}

std::vector<Dataset::LargeFeature> Dataset::large_features(double limit) const {
  if (largest_value() <= limit) return {};
  struct Sums {
    double count = 0, squares = 0, fourths = 0;
  };
  std::vector<Sums> sums(features.size());
  for (size_t at = 0; at < token_features.values.size(); ++at) {
    const double value = token_features.values[at];
    Sums& of_feature = sums[token_features.items[at]];
    of_feature.count += value != 0;
    of_feature.squares += value * value;
    of_feature.fourths += value * value * value * value;
  }
  std::vector<LargeFeature> found;
  for (uint32_t feature = 0; feature < sums.size(); ++feature) {
    const auto [count, squares, fourths] = sums[feature];
    if (squares > limit * limit * count) found.push_back({feature, std::sqrt(fourths / squares)});
  }
  return found;
}

}  // namespace seqlab
