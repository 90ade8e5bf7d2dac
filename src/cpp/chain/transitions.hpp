// The scores of going from one label to the next, laid out for the kernels.
//
// Emissions, throughout the chain, are [token][stride] in the log domain. Minus infinity rules a label out.
// The padding lanes may hold any finite values. Callers add start and end scores to the first and last rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "base/buffer.hpp"

namespace seqlab {

using Label = uint32_t;
constexpr Label kNoLabel = UINT32_MAX;
constexpr float kImpossible = -std::numeric_limits<float>::infinity();

class Transitions {
 public:
  // scores: [matrix][from][row_stride], log domain; minus infinity forbids. There is one matrix, or one for
  // each token but the first: matrix t - 1 leads into token t.
  void assign(const float* scores, size_t num_labels, size_t row_stride, size_t num_matrices = 1);

  size_t num_labels() const { return num_labels_; }
  size_t stride() const { return stride_; }

  // Where the matrix that leads into `token` starts, in any array of [matrix][label][stride].
  size_t matrix_offset(size_t token) const { return (token - 1) * matrix_step_; }

  // The scores of reaching label `to` at `token` from each label.
  const float* scores_into(size_t token, size_t to) const {
    return &scores_by_target_[matrix_offset(token) + to * stride_];
  }

 private:
  size_t num_labels_ = 0, stride_ = 0, matrix_step_ = 0;
  Buffer<float> scores_by_target_;
};

}  // namespace seqlab
