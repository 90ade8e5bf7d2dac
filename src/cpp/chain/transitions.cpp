#include "chain/transitions.hpp"

#include "base/isa.hpp"

namespace seqlab {

void Transitions::assign(const float* scores, size_t num_labels, size_t row_stride, size_t num_matrices) {
  num_labels_ = num_labels;
  stride_ = padded(num_labels);
  matrix_step_ = num_matrices == 1 ? 0 : num_labels * stride_;
  scores_by_target_.assign(num_matrices * num_labels * stride_, kImpossible);
  for (size_t row = 0; row < num_matrices * num_labels; row += num_labels) {
    for (size_t from = 0; from < num_labels; ++from) {
      for (size_t to = 0; to < num_labels; ++to) {
        scores_by_target_[(row + to) * stride_ + from] = scores[(row + from) * row_stride + to];
      }
    }
  }
}

}  // namespace seqlab
