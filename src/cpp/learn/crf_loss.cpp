#include "learn/crf_loss.hpp"

#include <cmath>
#include <numeric>

#include "chain/viterbi.hpp"

namespace seqlab {
namespace {

void add(const float* values, size_t count, float* to) {
  for (size_t at = 0; at < count; ++at) to[at] += values[at];
}

}  // namespace

double CrfLoss::operator()(const Minibatch& batch, Team& team, const Hook& hook) {
  scratch_.resize(std::max(scratch_.size(), team.size()));
  losses_.resize(batch.chunks.size());
  ++calls_;
  model_.fold(batch, team);
  team.run(batch.chunks.size(), [&](size_t index, size_t thread) {
    const Minibatch::Chunk& chunk = batch.chunks[index];
    const bool edges = problem_.has_edges();
    const size_t first_matrix = edges ? chunk.first_token : index, last_matrix = edges ? chunk.last_token : index + 1;
    const Nodes nodes{index, chunk.first_token, chunk.last_token, batch.first_step + first_matrix * problem_.num_labels,
                      batch.first_step + last_matrix * problem_.num_labels};
    losses_[index] = chunk_loss(batch, nodes, scratch_[thread]);
    if (hook) hook(nodes);
  });
  return std::accumulate(losses_.begin(), losses_.end(), 0.0);
}

double CrfLoss::chunk_loss(const Minibatch& batch, const Nodes& nodes, Scratch& scratch) {
  const size_t num_labels = problem_.num_labels, stride = model_.layout().stride;
  const bool edges = problem_.has_edges();
  if (!edges && std::exchange(scratch.transitions_of, calls_) != calls_) {
    scratch.steps = problem_.fixed_transitions;
    add(model_.transitions(), num_labels * stride, scratch.steps.data());
    scratch.transitions.assign(scratch.steps.data(), num_labels, stride);
  }
  scratch.emissions.resize((nodes.last_token - nodes.first_token) * stride);
  model_.score(batch, nodes.first_token, nodes.last_token, scratch.emissions.data());
  std::fill_n(model_.gradient(nodes.first_step), (nodes.last_step - nodes.first_step) * stride, 0.0f);

  double loss = 0;
  const Minibatch::Chunk& chunk = batch.chunks[nodes.chunk];
  for (size_t index = chunk.first_sentence, done = 0; index < chunk.last_sentence; ++index) {
    const size_t sentence = batch.sentences[index], size = problem_.data.sentence_size(sentence);
    // No step leads into a sentence's first token, so its matrix goes unused.
    const size_t first_step = nodes.first_step + (edges && size > 1 ? (done + 1) * num_labels : 0);
    if (edges) prepare_edges(batch, sentence, first_step, scratch);
    float* emissions = &scratch.emissions[done * stride];
    add_fixed_scores(sentence, emissions);
    if (!mistakes.empty()) count_mistakes(sentence, emissions, scratch);
    loss += sentence_loss(sentence, emissions, model_.gradient(nodes.first_token + done), model_.gradient(first_step),
                          scratch);
    done += size;
  }
  return loss;
}

void CrfLoss::prepare_edges(const Minibatch& batch, size_t sentence, size_t first_step, Scratch& scratch) const {
  const size_t num_labels = problem_.num_labels, stride = model_.layout().stride, matrix = num_labels * stride;
  const size_t size = problem_.data.sentence_size(sentence), num_matrices = std::max<size_t>(size - 1, 1);
  scratch.steps.resize(num_matrices * matrix);
  model_.score(batch, first_step, first_step + num_matrices * num_labels, scratch.steps.data());
  for (size_t t = 1; t < size; ++t) {
    add(problem_.fixed_transitions.data(), matrix, &scratch.steps[(t - 1) * matrix]);
    if (problem_.fixed_edges.empty()) continue;
    const size_t token = problem_.data.sentence_start(sentence) + t;
    add(&problem_.fixed_edges[token * matrix], matrix, &scratch.steps[(t - 1) * matrix]);
  }
  scratch.transitions.assign(scratch.steps.data(), num_labels, stride, num_matrices);
}

void CrfLoss::add_fixed_scores(size_t sentence, float* emissions) const {
  const size_t stride = model_.layout().stride;
  const size_t start = problem_.data.sentence_start(sentence), size = problem_.data.sentence_size(sentence);
  problem_.add_fixed_emissions(sentence, emissions);
  if (problem_.margins.empty()) return;
  // Asking the right label to win by log(weight) more multiplies the odds against it by the weight.
  for (size_t t = 0; t < size; ++t) {
    const Label label = problem_.labels[start + t];
    if (label != kNoLabel) emissions[t * stride + label] -= problem_.margins[label];
  }
}

void CrfLoss::count_mistakes(size_t sentence, const float* emissions, Scratch& scratch) {
  const size_t size = problem_.data.sentence_size(sentence);
  scratch.lattice.assign(emissions, emissions + size * model_.layout().stride);
  scratch.path.resize(size);
  viterbi(scratch.lattice.data(), size, scratch.transitions, scratch.path.data());
  mistakes[sentence] = problem_.count_mistakes(sentence, scratch.path);
}

// loss = log Z - the log of the summed scores of the paths that agree with the known labels
double CrfLoss::sentence_loss(size_t sentence, float* emissions, float* token_gradient, float* step_gradient,
                              Scratch& scratch) const {
  const size_t num_labels = problem_.num_labels, stride = model_.layout().stride;
  const size_t size = problem_.data.sentence_size(sentence);
  const std::span labels(&problem_.labels[problem_.data.sentence_start(sentence)], size);
  const float weight = problem_.weight_of(sentence);

  double loss = scratch.chain.run(emissions, size, scratch.transitions);
  scratch.chain.marginals(token_gradient);
  scratch.chain.add_pair_marginals(weight, step_gradient);
  if (std::ranges::find(labels, kNoLabel) == labels.end()) {
    const size_t matrix = problem_.has_edges() ? num_labels * stride : 0;
    for (size_t t = 0; t < size; ++t) {
      loss -= emissions[t * stride + labels[t]];
      token_gradient[t * stride + labels[t]] -= 1;
      if (t == 0) continue;
      const size_t step = (t - 1) * matrix + labels[t - 1] * stride + labels[t];
      loss -= scratch.steps[step];
      step_gradient[step] -= weight;
    }
  } else {
    for (size_t t = 0; t < size; ++t) {
      for (size_t label = 0; label < num_labels; ++label) {
        if (labels[t] != kNoLabel && labels[t] != label) emissions[t * stride + label] = kImpossible;
      }
    }
    loss -= scratch.chain.run(emissions, size, scratch.transitions);
    scratch.marginals.resize(size * stride);
    scratch.chain.marginals(scratch.marginals.data());
    scratch.chain.add_pair_marginals(-weight, step_gradient);
    for (size_t at = 0; at < size * stride; ++at) token_gradient[at] -= scratch.marginals[at];
  }
  if (weight != 1) {
    for (size_t at = 0; at < size * stride; ++at) token_gradient[at] *= weight;
  }
  return weight * loss;
}

}  // namespace seqlab
