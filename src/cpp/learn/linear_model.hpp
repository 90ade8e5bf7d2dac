// The weights under training. A learner asks for a batch's scores, writes their gradient, and has it applied.
#pragma once

#include "learn/batch.hpp"
#include "learn/update_kernels.hpp"

namespace seqlab {

class LinearModel {
 public:
  LinearModel(const Problem& problem, size_t batch_tokens, uint64_t seed, ThreadPool& pool);

  const Layout& layout() const { return layout_; }
  const std::vector<Minibatch>& batches() const { return batches_; }
  std::span<float> weights() { return {weights_.data(), layout_.num_weights()}; }
  const float* transitions() const { return &weights_[layout_.rows_offset()]; }
  const UpdateKernels& update_kernels() const { return update_kernels_; }

  // Scores the batch's entries. Call it before scoring the batch's other nodes.
  void fold(const Minibatch& batch, ThreadPool& pool);

  // Writes out[node - first][stride]. Threads may call it at once.
  void score(const Minibatch& batch, size_t first, size_t last, float* out) const;

  // Where the learner writes the gradient of a token's or a step's scores.
  float* gradient(size_t node) { return &gradient_[node * layout_.stride]; }

  // Where a learner that uses it writes the curvature of the loss along each of those scores.
  float* curvature(size_t node) { return &curvature_[node * layout_.stride]; }

  // Carries the gradient from the nodes to the weights, where `kernel` uses it. `rule.state` is
  // laid out as the weights are.
  void apply(const Minibatch& batch, UpdateKernel kernel, const UpdateRule& rule, ThreadPool& pool);

 private:
  template <class Task>
  void for_entries(const Minibatch& batch, ThreadPool& pool, Task task) const;

  Layout layout_;
  std::vector<Minibatch> batches_;
  const RowKernels& row_kernels_;
  const UpdateKernels& update_kernels_;
  Buffer<float> weights_;               // then the rows of one batch's entries
  Buffer<float> gradient_, curvature_;  // [node][stride]
};

}  // namespace seqlab
