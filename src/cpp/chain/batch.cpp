#include "chain/batch.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/thread_pool.hpp"
#include "chain/forward_backward.hpp"
#include "chain/viterbi.hpp"

namespace seqlab {
namespace {

// One thread's buffers, and the sequence that is in them.
struct alignas(64) Worker {
  Worker(const Batch& batch, std::function<void()> poll_now)
      : poll(poll_now), reader(batch.num_labels, batch.cost), chain(poll_now) {}

  double require_path(double score) {
    if (!(score > kImpossible)) reader.explain_no_path(sequence);
    return score;
  }

  double sum_paths() { return require_path(chain.run(reader.emissions(), sequence.num_tokens, reader.transitions())); }

  // Calls fill(zeroed padded rows), and adds those rows to `out` without the padding.
  template <class Fill>
  void add_rows(size_t num_rows, float weight, float* out, Fill fill) {
    const size_t num_labels = reader.transitions().num_labels(), stride = reader.transitions().stride();
    rows.assign(num_rows * stride, 0);
    fill(rows.data());
    for (size_t row = 0; row < num_rows; ++row, out += num_labels) {
      for (size_t label = 0; label < num_labels; ++label) out[label] += weight * rows[row * stride + label];
    }
  }

  std::function<void()> poll;
  SequenceReader reader;
  ForwardBackward chain;
  Sequence sequence{};
  Buffer<Label> path;
  Buffer<float> rows;
};

// The bounds of runs of sequences that are each worth handing to a thread.
std::vector<size_t> cut_into_tasks(const Batch& batch) {
  constexpr size_t kWorkPerTask = size_t{1} << 19, kOverheadPerToken = 128;
  const size_t tokens_per_task = kWorkPerTask / (batch.num_labels * batch.num_labels + kOverheadPerToken);
  std::vector<size_t> bounds{0};
  size_t num_tokens = 0;
  for (size_t index = 0; index < batch.sequences.size(); ++index) {
    num_tokens += batch.sequences[index].num_tokens;
    if (num_tokens < tokens_per_task && index + 1 < batch.sequences.size()) continue;
    bounds.push_back(index + 1);
    num_tokens = 0;
  }
  return bounds;
}

// Calls use(index, worker) with each sequence read into the worker, and its labels pinned if asked.
void for_each_sequence(const Batch& batch, const std::function<void(size_t, Worker&)>& use, bool pin = true) {
  // Only the calling thread can poll. It passes an interruption on to those that are deep in a sequence.
  std::exception_ptr interruption;
  std::atomic<bool> interrupted = false;
  const std::vector<size_t> bounds = cut_into_tasks(batch);
  ThreadPool pool(std::min(batch.threads, bounds.size() - 1), [&] {
    try {
      if (batch.poll) batch.poll();
    } catch (...) {
      interruption = std::current_exception();
      interrupted = true;
      throw;
    }
  });
  std::vector<Worker> workers;
  workers.reserve(pool.size());
  for (size_t thread = 0; thread < pool.size(); ++thread) {
    workers.emplace_back(batch, [&, thread] {
      if (interrupted) std::rethrow_exception(interruption);
      if (thread == 0) pool.poll();
    });
  }

  pool.run(bounds.size() - 1, [&](size_t task, size_t thread) {
    Worker& worker = workers[thread];
    for (size_t index = bounds[task]; index < bounds[task + 1]; ++index) {
      try {
        worker.sequence = batch.sequences[index];
        if (!pin) worker.sequence.pinned = nullptr;
        worker.reader.read(worker.sequence);
        use(index, worker);
      } catch (const DataError& error) {
        throw DataError("sequence " + std::to_string(index) + ", " + error.what());
      }
    }
  });
}

}  // namespace

void Batch::viterbi(int64_t* labels, double* scores) const {
  for_each_sequence(*this, [&](size_t index, Worker& worker) {
    worker.path.resize(sequences[index].num_tokens);
    scores[index] = worker.require_path(seqlab::viterbi(worker.reader.emissions(), worker.path.size(),
                                                        worker.reader.transitions(), worker.path.data()));
    std::ranges::copy(worker.path, labels + first_rows[index]);
  });
}

std::vector<std::vector<ScoredPath>> Batch::n_best(size_t count) const {
  std::vector<std::vector<ScoredPath>> paths(sequences.size());
  for_each_sequence(*this, [&](size_t index, Worker& worker) {
    paths[index] = seqlab::n_best(worker.reader.emissions(), sequences[index].num_tokens, worker.reader.transitions(),
                                  count, worker.poll);
    if (paths[index].empty()) worker.reader.explain_no_path(sequences[index]);
  });
  return paths;
}

void Batch::log_partition(double* out) const {
  for_each_sequence(*this, [&](size_t index, Worker& worker) { out[index] = worker.sum_paths(); });
}

void Batch::marginals(float* out) const {
  for_each_sequence(*this, [&](size_t index, Worker& worker) {
    worker.sum_paths();
    worker.add_rows(sequences[index].num_tokens, 1, out + first_rows[index] * num_labels,
                    [&](float* rows) { worker.chain.marginals(rows); });
  });
}

void Batch::pair_marginals(float* out) const {
  for_each_sequence(*this, [&](size_t index, Worker& worker) {
    worker.sum_paths();
    if (sequences[index].num_tokens < 2) return;
    const size_t matrix_size = num_labels * worker.reader.transitions().stride();
    worker.add_rows((sequences[index].num_tokens - 1) * num_labels, 1,
                    out + (first_rows[index] + 1) * num_labels * num_labels,
                    [&](float* rows) { worker.chain.add_pair_marginals(1, rows, matrix_size); });
  });
}

void Batch::transition_counts(float* out) const {
  for_each_sequence(*this, [&](size_t index, Worker& worker) {
    worker.sum_paths();
    worker.add_rows(num_labels, 1, out + index * num_labels * num_labels,
                    [&](float* rows) { worker.chain.add_pair_marginals(1, rows, 0); });
  });
}

void Batch::log_likelihood(double* out, float* by_emissions, float* by_transitions) const {
  const auto use = [&](size_t index, Worker& worker) {
    const Sequence& sequence = sequences[index];
    const Transitions& transitions = worker.reader.transitions();
    const size_t size = sequence.num_tokens, stride = transitions.stride();
    float *of_tokens = by_emissions + first_rows[index] * num_labels,
          *of_pairs = by_transitions + index * num_labels * num_labels;
    const auto add_expected = [&](float sign) {
      worker.add_rows(size, sign, of_tokens, [&](float* rows) { worker.chain.marginals(rows); });
      worker.add_rows(num_labels, sign, of_pairs, [&](float* rows) { worker.chain.add_pair_marginals(1, rows, 0); });
    };
    const double all_paths = worker.sum_paths();
    add_expected(-1);

    double gold = 0;
    const auto is_label = [&](int64_t label) { return static_cast<uint64_t>(label) < num_labels; };
    if (const int64_t* labels = sequence.pinned; std::all_of(labels, labels + size, is_label)) {
      for (size_t t = 0; t < size; ++t) {
        gold += worker.reader.emissions()[t * stride + labels[t]];
        of_tokens[t * num_labels + labels[t]] += 1;
        if (t == 0) continue;
        gold += transitions.scores_into(t, labels[t])[labels[t - 1]];
        of_pairs[labels[t - 1] * num_labels + labels[t]] += 1;
      }
    } else {
      worker.reader.read(sequence);
      gold = worker.chain.run(worker.reader.emissions(), size, transitions);
      add_expected(1);
    }
    out[index] = std::min(gold - all_paths, 0.0);  // rounding could take it above
  };
  for_each_sequence(*this, use, false);
}

std::vector<std::vector<double>> Batch::span_probabilities(const std::vector<std::vector<SpanQuery>>& spans) const {
  std::vector<std::vector<double>> probabilities(sequences.size());
  for_each_sequence(*this, [&](size_t index, Worker& worker) {
    worker.sum_paths();
    for (const SpanQuery& span : spans[index]) {
      probabilities[index].push_back(worker.chain.span_probability(span.start, span.labels, span.not_next));
    }
  });
  return probabilities;
}

size_t Batch::count_fallbacks() const {
  std::atomic<size_t> count = 0;
  for_each_sequence(*this, [&](size_t, Worker& worker) {
    worker.sum_paths();
    count += worker.chain.fell_back();
  });
  return count;
}

}  // namespace seqlab
