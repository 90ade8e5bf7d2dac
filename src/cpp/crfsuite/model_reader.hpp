// Reads CRFsuite's model file.
#pragma once

#include <string_view>

#include "features/weights.hpp"
#include "text/table.hpp"

namespace seqlab::crfsuite {

// Replaces `text` with a name's code points. A byte that is no UTF-8 becomes a surrogate, as it does in Python.
void decode_name(std::string_view name, Text& text);

// The weights in double, as the file holds them.
struct ExactWeights {
  Buffer<double> states;       // by Weights::place_of
  Buffer<double> transitions;  // [from][to]
};

// Borrows the file.
struct Contents {
  // Checks every offset and count, even of the parts that only CRFsuite reads. Throws ModelError.
  explicit Contents(std::string_view file);

  // Sorted by key, as a seqlab model holds them. It also fills `exact`, if that is given.
  WeightArrays<Owned> weights(ExactWeights* exact = nullptr) const;

  std::vector<std::string_view> labels, attributes;
  std::string_view features;  // the records, end to end
};

}  // namespace seqlab::crfsuite
