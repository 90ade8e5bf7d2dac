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

double CrfLoss::operator()(const Minibatch& batch, ThreadPool& pool, const Hook& hook) {
  scratch_.resize(std::max(scratch_.size(), pool.size()));
  losses_.resize(batch.slices.size());
  ++calls_;
  model_.fold(batch, pool);
  pool.run(batch.slices.size(), [&](size_t index, size_t thread) {
    const Minibatch::Slice& slice = batch.slices[index];
    const bool transition_features = problem_.has_transition_features();
    const size_t first_matrix = transition_features ? slice.first_token : index,
                 last_matrix = transition_features ? slice.last_token : index + 1;
    Nodes nodes{index, slice.first_token, slice.last_token, batch.first_transition + first_matrix * problem_.num_labels,
                batch.first_transition + last_matrix * problem_.num_labels};
    losses_[index] = slice_loss(batch, nodes, scratch_[thread]);
    if (!hook) return;
    if (finds_heights) nodes.height = losses_[index] - rise_from_zero(batch, nodes, scratch_[thread]);
    hook(nodes);
  });
  return std::accumulate(losses_.begin(), losses_.end(), 0.0);
}

double CrfLoss::slice_loss(const Minibatch& batch, const Nodes& nodes, Scratch& scratch) {
  const size_t num_labels = problem_.num_labels, stride = model_.layout().stride;
  const bool transition_features = problem_.has_transition_features();
  if (!transition_features && std::exchange(scratch.transitions_of, calls_) != calls_) {
    scratch.transition_scores = problem_.fixed_transitions;
    add(model_.transitions(), num_labels * stride, scratch.transition_scores.data());
    scratch.transitions.assign(scratch.transition_scores.data(), num_labels, stride);
  }
  scratch.emissions.resize((nodes.last_token - nodes.first_token) * stride);
  model_.score(batch, nodes.first_token, nodes.last_token, scratch.emissions.data());
  if (finds_heights) scratch.learned = scratch.emissions;
  std::fill_n(model_.gradient(nodes.first_transition), (nodes.last_transition - nodes.first_transition) * stride, 0.0f);

  double loss = 0;
  const Minibatch::Slice& slice = batch.slices[nodes.slice];
  for (size_t index = slice.first_sentence, done = 0; index < slice.last_sentence; ++index) {
    const size_t sentence = batch.sentences[index], size = problem_.data.sentence_size(sentence);
    // No step leads into a sentence's first token, so its matrix goes unused.
    const size_t first_transition =
        nodes.first_transition + (transition_features && size > 1 ? (done + 1) * num_labels : 0);
    if (transition_features) prepare_transition_features(batch, sentence, first_transition, scratch);
    float* emissions = &scratch.emissions[done * stride];
    add_fixed_scores(sentence, emissions);
    if (!mistakes.empty()) count_mistakes(sentence, emissions, scratch);
    loss += sentence_loss(sentence, emissions, model_.gradient(nodes.first_token + done),
                          model_.gradient(first_transition), scratch);
    done += size;
  }
  return loss;
}

// The gradient's product with the weights, which is also that of the nodes' gradients with their learned scores.
double CrfLoss::rise_from_zero(const Minibatch& batch, const Nodes& nodes, Scratch& scratch) const {
  const auto product = [&](size_t first) -> double {
    return model_.update_kernels().dot(model_.gradient(first), scratch.learned.data(), scratch.learned.size());
  };
  const double of_tokens = product(nodes.first_token);
  scratch.learned.resize((nodes.last_transition - nodes.first_transition) * model_.layout().stride);
  model_.score(batch, nodes.first_transition, nodes.last_transition, scratch.learned.data());
  return of_tokens + product(nodes.first_transition);
}

void CrfLoss::prepare_transition_features(const Minibatch& batch, size_t sentence, size_t first_transition,
                                          Scratch& scratch) const {
  const size_t num_labels = problem_.num_labels, stride = model_.layout().stride, matrix = num_labels * stride;
  const size_t size = problem_.data.sentence_size(sentence), num_matrices = std::max<size_t>(size - 1, 1);
  scratch.transition_scores.resize(num_matrices * matrix);
  model_.score(batch, first_transition, first_transition + num_matrices * num_labels, scratch.transition_scores.data());
  for (size_t t = 1; t < size; ++t) {
    add(problem_.fixed_transitions.data(), matrix, &scratch.transition_scores[(t - 1) * matrix]);
    if (problem_.fixed_transition_features.empty()) continue;
    const size_t token = problem_.data.sentence_start(sentence) + t;
    add(&problem_.fixed_transition_features[token * matrix], matrix, &scratch.transition_scores[(t - 1) * matrix]);
  }
  scratch.transitions.assign(scratch.transition_scores.data(), num_labels, stride, num_matrices);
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
double CrfLoss::sentence_loss(size_t sentence, float* emissions, float* token_gradient, float* transition_gradient,
                              Scratch& scratch) const {
  const size_t num_labels = problem_.num_labels, stride = model_.layout().stride;
  const size_t size = problem_.data.sentence_size(sentence);
  const std::span labels(&problem_.labels[problem_.data.sentence_start(sentence)], size);
  const float weight = problem_.weight_of(sentence);

  double loss = scratch.chain.run(emissions, size, scratch.transitions);
  scratch.chain.marginals(token_gradient);
  scratch.chain.add_pair_marginals(weight, transition_gradient);
  if (std::ranges::find(labels, kNoLabel) == labels.end()) {
    const size_t matrix = problem_.has_transition_features() ? num_labels * stride : 0;
    for (size_t t = 0; t < size; ++t) {
      loss -= emissions[t * stride + labels[t]];
      token_gradient[t * stride + labels[t]] -= 1;
      if (t == 0) continue;
      const size_t step = (t - 1) * matrix + labels[t - 1] * stride + labels[t];
      loss -= scratch.transition_scores[step];
      transition_gradient[step] -= weight;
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
    scratch.chain.add_pair_marginals(-weight, transition_gradient);
    for (size_t at = 0; at < size * stride; ++at) token_gradient[at] -= scratch.marginals[at];
  }
  if (weight != 1) {
    for (size_t at = 0; at < size * stride; ++at) token_gradient[at] *= weight;
  }
  return weight * loss;
}

}  // namespace seqlab
