// The exceptions that cross into Python. Their messages never quote a note's text.
#pragma once

#include <stdexcept>

namespace seqlab {

// Input that cannot be used. Becomes seqlab.DataError.
struct DataError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A model whose parts do not fit together. Becomes seqlab.ModelError.
struct ModelError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace seqlab
