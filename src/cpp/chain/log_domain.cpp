#include "chain/log_domain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace seqlab {
namespace {

// A sum of products of doubles that is this large has lost nothing to underflow, and needs no logarithms.
constexpr double kSoundSum = 1e-250;
// The scaled way loses as much of a probability.
constexpr double kNegligible = 1e-14;

// Subtracts the maximum and returns it.
double lower_to_zero(std::span<double> scores) {
  const double top = *std::ranges::max_element(scores);
  if (top > kImpossible) {
    for (double& score : scores) score -= top;
  }
  return top;
}

// Turns scores into probabilities, or into zeros if all are impossible. Returns the log of their normaliser.
double softmax(std::span<double> scores) {
  const double top = lower_to_zero(scores);
  double sum = 0;
  for (double& score : scores) sum += score = score == kImpossible ? 0 : std::exp(score);
  if (sum == 0) return kImpossible;
  for (double& score : scores) score /= sum;
  return top + std::log(sum);
}

}  // namespace

double LogDomainChain::run(const float* emissions, size_t num_tokens, const Transitions& transitions) {
  transitions_ = &transitions;
  num_tokens_ = num_tokens;
  num_labels_ = transitions.num_labels();
  if (num_tokens == 0) return 0;
  sources_.resize(num_labels_);
  log_alpha_.assign(num_tokens * num_labels_, kImpossible);
  for (auto* values : {&alpha_, &sums_, &marginals_}) values->assign(num_tokens * num_labels_, 0);
  factors_.resize(num_labels_ * num_labels_);
  highest_.resize(num_labels_);
  factors_of_.assign(num_labels_, nullptr);
  const double log_scale = forward(emissions);
  if (!(log_scale > kImpossible)) return log_scale;
  const auto last_marginals = std::span(marginals_).last(num_labels_);
  std::ranges::copy(std::span(log_alpha_).last(num_labels_), last_marginals.begin());
  const double log_partition = log_scale + softmax(last_marginals);
  backward();
  return log_partition;
}

const double* LogDomainChain::factors_into(size_t token, size_t to) const {
  const float* into = transitions_->scores_into(token, to);
  const std::span factors(&factors_[to * num_labels_], num_labels_);
  if (std::exchange(factors_of_[to], into) != into) {
    std::copy_n(into, num_labels_, factors.begin());
    highest_[to] = lower_to_zero(factors);
    for (double& factor : factors) factor = factor == kImpossible ? 0 : std::exp(factor);
  }
  return factors.data();
}

double LogDomainChain::log_incoming(size_t token, size_t to) {
  const double *factors = factors_into(token, to), *before = &alpha_[(token - 1) * num_labels_];
  const double sum = sums_[token * num_labels_ + to] =
      std::transform_reduce(before, before + num_labels_, factors, 0.0);
  return sum >= kSoundSum ? std::log(sum) + highest_[to] : weigh_in_logs(token, to);
}

void LogDomainChain::weigh_sources(size_t token, size_t to) const {
  const double sum = sums_[token * num_labels_ + to];
  if (!(sum >= kSoundSum)) return void(weigh_in_logs(token, to));
  const double *factors = factors_into(token, to), *before = &alpha_[(token - 1) * num_labels_], share = 1 / sum;
  for (size_t from = 0; from < num_labels_; ++from) sources_[from] = before[from] * factors[from] * share;
}

double LogDomainChain::weigh_in_logs(size_t token, size_t to) const {
  const double* before = &log_alpha_[(token - 1) * num_labels_];
  const float* into = transitions_->scores_into(token, to);
  for (size_t from = 0; from < num_labels_; ++from) sources_[from] = before[from] + into[from];
  return softmax(sources_);
}

// log_alpha[t][j] = emissions[t][j] + log sum_i exp(log_alpha[t - 1][i] + transitions[i][j])
double LogDomainChain::forward(const float* emissions) {
  double log_scale = 0;
  std::vector<double> incoming(num_labels_, 0);
  for (size_t token = 0; token < num_tokens_; ++token) {
    poll_();
    const std::span row(&log_alpha_[token * num_labels_], num_labels_);
    std::copy_n(emissions + token * transitions_->stride(), num_labels_, row.begin());
    for (size_t to = 0; token > 0 && to < num_labels_; ++to) {
      incoming[to] = row[to] == kImpossible ? 0 : log_incoming(token, to);
      if (incoming[to] == kImpossible) row[to] = kImpossible;
    }
    // First, or a huge emission that the reachable labels share would round their incoming scores away.
    log_scale += lower_to_zero(row);
    for (size_t to = 0; to < num_labels_; ++to) row[to] += incoming[to];
    log_scale += lower_to_zero(row);
    std::ranges::transform(row, &alpha_[token * num_labels_], [](double score) { return std::exp(score); });
  }
  return log_scale;
}

// marginals[t - 1][i] = sum_j marginals[t][j] P(i | j). Unlike alpha beta / Z, this sums to 1 however much
// the scores were rounded.
void LogDomainChain::backward() {
  for (size_t token = num_tokens_ - 1; token > 0; --token) {
    poll_();
    double* before = &marginals_[(token - 1) * num_labels_];
    for (size_t to = 0; to < num_labels_; ++to) {
      const double marginal = marginals_[token * num_labels_ + to];
      if (marginal < kNegligible / num_labels_) continue;
      weigh_sources(token, to);
      for (size_t from = 0; from < num_labels_; ++from) before[from] += marginal * sources_[from];
    }
  }
}

void LogDomainChain::marginals(float* out) const {
  for (size_t token = 0; token < num_tokens_; ++token, out += transitions_->stride()) {
    std::copy_n(&marginals_[token * num_labels_], num_labels_, out);
    std::fill(out + num_labels_, out + transitions_->stride(), 0.0f);
  }
}

void LogDomainChain::add_pair_marginals(float weight, float* out, size_t out_step) const {
  for (size_t token = 1; token < num_tokens_; ++token) {
    poll_();
    float* matrix = out + (token - 1) * out_step;
    for (size_t to = 0; to < num_labels_; ++to) {
      const double marginal = marginals_[token * num_labels_ + to];
      if (marginal < kNegligible / num_labels_) continue;
      weigh_sources(token, to);
      for (size_t from = 0; from < num_labels_; ++from) {
        matrix[from * transitions_->stride() + to] += weight * marginal * sources_[from];
      }
    }
  }
}

double LogDomainChain::span_probability(size_t start, std::span<const Label> labels, Label not_next) const {
  const size_t end = start + labels.size();
  double probability = marginals_[(end - 1) * num_labels_ + labels.back()];
  if (not_next != kNoLabel && end < num_tokens_) {
    probability = 0;
    for (size_t next = 0; next < num_labels_; ++next) {
      if (next == not_next) continue;
      weigh_sources(end, next);
      probability += marginals_[end * num_labels_ + next] * sources_[labels.back()];
    }
  }
  for (size_t at = 1; at < labels.size(); ++at) {
    weigh_sources(start + at, labels[at]);
    probability *= sources_[labels[at - 1]];
  }
  return probability;
}

}  // namespace seqlab
