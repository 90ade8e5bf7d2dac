// The table of functions that seqlab/include/seqlab_chain.h declares. None of them touches Python.
#define SEQLAB_CHAIN_PROVIDER
#include <pybind11/pybind11.h>

#include "../../seqlab/include/seqlab_chain.h"
#include "base/errors.hpp"
#include "chain/forward_backward.hpp"
#include "chain/n_best.hpp"
#include "chain/sequence.hpp"
#include "chain/viterbi.hpp"
#include "features/weights.hpp"

struct seqlab_chain {
  size_t num_labels;
  std::vector<float> transitions, cost;
  seqlab::SequenceReader reader{num_labels, cost.data()};
  seqlab::ForwardBackward sums{};
  seqlab::Buffer<seqlab::Label> path{};
  seqlab::Buffer<float> padded{};
  char error[256] = "";
};

namespace seqlab {
namespace {

StridedScores matrix_at(const float* scores, size_t width) {
  return {reinterpret_cast<const char*>(scores), {0, static_cast<ptrdiff_t>(width * sizeof(float)), sizeof(float)}};
}

// Reads the sequence and calls work(), which returns whether there was a path. No exception leaves it.
template <class Work>
int attempt(seqlab_chain* chain, const float* emissions, size_t num_tokens, const int64_t* gold, Work work) noexcept {
  try {
    const Sequence sequence{num_tokens,
                            matrix_at(emissions, chain->num_labels),
                            matrix_at(chain->transitions.data(), chain->num_labels),
                            false,
                            nullptr,
                            nullptr,
                            gold};
    chain->reader.read(sequence);
    if (!work(chain->reader.emissions(), chain->reader.transitions())) chain->reader.explain_no_path(sequence);
    return 0;
  } catch (const std::exception& error) {
    std::snprintf(chain->error, sizeof chain->error, "%s", error.what());
    return -1;
  }
}

seqlab_chain* create(const float* transitions, size_t num_labels) noexcept {
  if (num_labels == 0 || num_labels > Weights::kMaxLabels) return nullptr;
  try {
    const size_t size = num_labels * num_labels;
    return new seqlab_chain{num_labels, {transitions, transitions + size}, std::vector<float>(size)};
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

int best_path(seqlab_chain* chain, const float* emissions, size_t num_tokens, const int64_t* gold, const float* cost,
              int64_t* labels, double* score) noexcept {
  if (gold) std::copy_n(cost, chain->cost.size(), chain->cost.data());
  return attempt(chain, emissions, num_tokens, gold, [&](float* scores, const Transitions& transitions) {
    if (gold && !std::ranges::all_of(chain->cost, [](float one) { return std::abs(one) <= 1e36f; })) {
      throw DataError("a cost is not a finite number");
    }
    chain->path.resize(num_tokens);
    *score = viterbi(scores, num_tokens, transitions, chain->path.data());
    std::ranges::copy(chain->path, labels);
    return *score > kImpossible;
  });
}

int best_paths(seqlab_chain* chain, const float* emissions, size_t num_tokens, size_t* count, int64_t* labels,
               double* scores) noexcept {
  if (*count == 0) return 0;
  return attempt(chain, emissions, num_tokens, nullptr, [&](float* padded, const Transitions& transitions) {
    const std::vector<ScoredPath> paths = n_best(padded, num_tokens, transitions, *count);
    for (const ScoredPath& path : paths) {
      labels = std::ranges::copy(path.labels, labels).out;
      *scores++ = path.score;
    }
    return (*count = paths.size()) > 0;
  });
}

int forward_backward(seqlab_chain* chain, const float* emissions, size_t num_tokens, double* log_partition,
                     float* marginals, float* transition_counts) noexcept {
  return attempt(chain, emissions, num_tokens, nullptr, [&](float* scores, const Transitions& transitions) {
    *log_partition = chain->sums.run(scores, num_tokens, transitions);
    const size_t num_labels = chain->num_labels, stride = transitions.stride();
    const auto fetch = [&](float* out, size_t num_rows, auto fill) {
      if (!out) return;
      chain->padded.assign(num_rows * stride, 0);
      if (num_tokens > 0) fill(chain->padded.data());
      for (size_t row = 0; row < num_rows; ++row) out = std::copy_n(&chain->padded[row * stride], num_labels, out);
    };
    fetch(marginals, num_tokens, [&](float* rows) { chain->sums.marginals(rows); });
    fetch(transition_counts, num_labels, [&](float* rows) { chain->sums.add_pair_marginals(1, rows); });
    return *log_partition > kImpossible;
  });
}

constexpr seqlab_chain_api kApi{
    .version = SEQLAB_CHAIN_VERSION,
    .create = create,
    .destroy = [](seqlab_chain* chain) { delete chain; },
    .error = [](const seqlab_chain* chain) { return +chain->error; },
    .viterbi = [](seqlab_chain* chain, const float* emissions, size_t num_tokens, int64_t* labels,
                  double* score) { return best_path(chain, emissions, num_tokens, nullptr, nullptr, labels, score); },
    .loss_augmented = best_path,
    .n_best = best_paths,
    .forward_backward = forward_backward,
};

}  // namespace

void register_chain_api(pybind11::module_ module) {
  module.attr("chain_api") = pybind11::capsule(&kApi, SEQLAB_CHAIN_CAPSULE);
}

}  // namespace seqlab
