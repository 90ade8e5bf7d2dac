// Writes CRFsuite's model file.
#pragma once

#include <string_view>

#include "crfsuite/format.hpp"
#include "features/weights.hpp"

namespace seqlab::crfsuite {

// Weights of 0 are left out, and so are the attributes that have no others. Borrows the names.
class ModelWriter {
 public:
  // `keys` are those of the `attributes`. Throws DataError if the file would be too large for the format.
  ModelWriter(std::vector<std::string_view> labels, std::span<const std::string_view> attributes,
              std::span<const uint64_t> keys, const WeightArrays<Borrowed>& weights);

  size_t size() const { return header_.size; }
  void write(char* file) const;

 private:
  void close_source(std::vector<uint32_t>& starts) const { starts.push_back(features_.size()); }

  std::vector<std::string_view> labels_, attributes_;
  Buffer<Feature> features_;
  std::vector<uint32_t> attribute_starts_, label_starts_;  // among the features; one more than there are names
  Header header_{};
};

}  // namespace seqlab::crfsuite
