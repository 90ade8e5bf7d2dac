#include "neural/network.hpp"

namespace seqlab {
namespace {

std::optional<Weights> read_feature_vectors(const Tensors& tensors) {
  if (!tensors.has("feature_vectors")) return std::nullopt;
  const size_t size = tensors.size("feature_vectors", 1);
  Tensors::require(size <= Weights::kMaxLabels, "feature_vectors");
  const std::vector<float> no_transitions(size * size);
  WeightArrays<Borrowed> arrays;
  arrays.dense_keys = tensors.get_keys("feature_keys");
  arrays.dense = tensors.get("feature_vectors", {arrays.dense_keys.size(), size});
  arrays.transitions = no_transitions;
  return Weights(size, arrays);
}

}  // namespace

Network::Network(const Tensors& tensors, std::shared_ptr<const FeatureSet> given_features,
                 const NumberMask& number_mask)
    : features(std::move(given_features)),
      feature_vectors(read_feature_vectors(tensors)),
      words(tensors, number_mask),
      lstm(tensors, "sentence", words.size(), feature_vectors ? feature_vectors->num_labels() : 0),
      num_labels(tensors.size("output.bias", 0)) {
  const auto weights = tensors.get("output.weights", {2 * lstm.size(), num_labels});
  output = {Matrix(weights.first(weights.size() / 2), num_labels),
            Matrix(weights.last(weights.size() / 2), num_labels)};
  output_bias = pad_rows(tensors.get("output.bias", {num_labels}), num_labels, output[kForward].width());
}

}  // namespace seqlab
