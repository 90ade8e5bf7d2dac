// A model as CRF++ lays it out, and its two files. Labels, templates and attributes are bytes in any encoding.
#pragma once

#include "crfpp/trie.hpp"
#include "features/template_features.hpp"

namespace seqlab::crfpp {

constexpr uint32_t kVersion = 100;

// A U attribute has a weight for each label, and a B attribute one for each pair.
inline size_t num_weights_of(std::string_view attribute, size_t num_labels) {
  return attribute.starts_with('B') ? num_labels * num_labels : num_labels;
}

struct Model {
  // Throws ModelError, which names the line.
  static Model from_text(std::string_view file);

  // Lays out the attributes that the features give at least `min_count` times in the table, with their weights.
  void add_attributes(const TemplateFeatures& features, const Table& table, size_t min_count, const Weights& learned);

  std::string binary_file() const;
  std::string text_file() const;

  std::vector<std::string> labels, templates;
  uint32_t num_columns = 0;
  double cost_factor = 1;
  std::vector<Attribute> attributes;  // sorted by name
  Buffer<float> weights;
};

// Borrows a binary file, which must start on a multiple of 4.
struct BinaryModel {
  // Throws ModelError if a count or a size is out of range.
  explicit BinaryModel(std::string_view file);

  // The U attributes' rows stay in the file, so `arrays.dense` is empty.
  struct Keyed {
    WeightArrays<Owned> arrays;
    Buffer<uint32_t> rows;  // among `weights`, for each of arrays.dense_keys
  };

  // Names are hashed as UTF-8, or else a byte for a character. `plain_lines` are the B lines with no cells, whose
  // weights become the transitions. Throws ModelError.
  Keyed keyed(bool as_utf8, std::span<const std::string> plain_lines, bool has_transition_features) const;

  std::vector<std::string_view> labels, templates;
  uint32_t num_columns;
  std::string_view trie;
  std::span<const float> weights;
};

}  // namespace seqlab::crfpp
