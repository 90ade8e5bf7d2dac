#include "learn/linear_model.hpp"

#include "base/isa.hpp"

namespace seqlab {

LinearModel::LinearModel(const Problem& problem, size_t batch_tokens, uint64_t seed, ThreadPool& pool)
    : layout_(problem),
      batches_(make_batches(problem, layout_, batch_tokens, seed, pool)),
      row_kernels_(kernels<RowKernels>(isa_for(problem.num_labels))),
      update_kernels_(kernels<UpdateKernels>(isa_for(problem.num_labels))) {
  size_t most_entries = 0, most_nodes = 0;
  for (const Minibatch& batch : batches_) {
    most_entries = std::max(most_entries, batch.num_entries());
    most_nodes = std::max<size_t>(most_nodes, batch.num_nodes);
  }
  weights_.assign(layout_.num_weights() + most_entries * layout_.stride, 0);
  gradient_.assign(most_nodes * layout_.stride, 0);
  curvature_ = gradient_;
}

template <class Task>
void LinearModel::for_entries(const Minibatch& batch, ThreadPool& pool, Task task) const {
  const size_t count = batch.num_entries(), pieces = std::min(count, pool.size() > 1 ? 4 * pool.size() : 1);
  // Entries are sorted by their number of features, so the last piece is the slowest and goes first.
  pool.run(pieces, [&](size_t piece, size_t) {
    task(count * (pieces - piece - 1) / pieces, count * (pieces - piece) / pieces);
  });
}

void LinearModel::fold(const Minibatch& batch, ThreadPool& pool) {
  for_entries(batch, pool, [&](size_t first, size_t last) {
    float* out = &weights_[layout_.num_weights() + first * layout_.stride];
    score(batch, batch.first_entry + first, batch.first_entry + last, out);
  });
}

void LinearModel::score(const Minibatch& batch, size_t first, size_t last, float* out) const {
  const Lists& cells = batch.node_cells;
  const size_t begin = cells.starts[first], end = cells.starts[last], origin = first * layout_.stride;
  row_kernels_.sum_lists(batch.node_rows.view(), first, last, transitions(), layout_.stride, out);
  for (size_t at = begin; at < end; ++at) {
    out[batch.cell_places[at] - origin] += weights_[cells.items[at]] * cells.value_of(cells.items[at]);
  }
}

void LinearModel::apply(const Minibatch& batch, UpdateKernel kernel, const UpdateRule& rule, ThreadPool& pool) {
  for_entries(batch, pool, [&](size_t first, size_t last) {
    for (float* nodes : {gradient_.data(), curvature_.data()}) {
      float* out = nodes + (batch.first_entry + first) * layout_.stride;
      row_kernels_.sum_lists(batch.entry_tokens.view(), first, last, nodes, layout_.stride, out);
    }
  });
  pool.run_in_shares(Minibatch::kParts, [&](size_t part, size_t) {
    const auto update = [&](const Sources& sources, const Buffer<float>& scales, size_t offset, size_t stride) {
      kernel({sources.lists.view(), sources.targets.data(), sources.masses.data(), sources.shares.data(),
              scales.empty() ? nullptr : scales.data(), sources.part_starts[part], sources.part_starts[part + 1],
              gradient_.data(), curvature_.data(), weights_.data(),
              layout_.learned.empty() ? nullptr : layout_.learned.data(), offset, stride},
             rule);
    };
    // A step that suited a feature's typical values would throw the scores of its largest far off.
    update(batch.rows, layout_.mean_squares.rows, layout_.rows_offset(), layout_.stride);
    update(batch.cells, layout_.mean_squares.cells, 0, 1);
  });
}

}  // namespace seqlab
