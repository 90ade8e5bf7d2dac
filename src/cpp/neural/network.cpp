#include "neural/network.hpp"

namespace seqlab {
namespace {

std::optional<Weights> read_feature_vectors(const Tensors& tensors) {
  if (!tensors.has("feature_vectors")) return std::nullopt;
  const size_t size = tensors.size("feature_vectors", 1);
  Tensors::require(size <= Weights::kMaxLabels, "feature_vectors");
  WeightArrays<Borrowed> arrays;
  arrays.dense_keys = tensors.get_keys("feature_keys");
  arrays.dense = tensors.get("feature_vectors", {arrays.dense_keys.size(), size});
  return Weights(size, arrays);
}

}  // namespace

Network::Network(const Tensors& tensors, std::shared_ptr<const FeatureSet> given_features,
                 const NumberMask& number_mask)
    : features(std::move(given_features)),
      feature_vectors(read_feature_vectors(tensors)),
      words(tensors, number_mask),
      lstm(tensors, "sentence", words.size(), feature_vectors ? feature_vectors->num_labels() : 0),
      num_outputs(tensors.size("output.bias", 0)) {
  const auto weights = tensors.get("output.weights", {2 * lstm.size(), num_outputs});
  output = {Matrix(weights.first(weights.size() / 2), num_outputs),
            Matrix(weights.last(weights.size() / 2), num_outputs)};
  output_bias = pad_rows(tensors.get("output.bias", {num_outputs}), num_outputs, output[kForward].width());
}

}  // namespace seqlab
