// Forward-backward on logarithms in double: slow, but safe from underflow. ForwardBackward falls back on it.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "chain/transitions.hpp"

namespace seqlab {

// The methods mean what ForwardBackward's do.
class LogDomainChain {
 public:
  LogDomainChain() = default;
  explicit LogDomainChain(std::function<void()> poll) : poll_(std::move(poll)) {}

  double run(const float* emissions, size_t num_tokens, const Transitions& transitions);
  void marginals(float* out) const;
  void add_pair_marginals(float weight, float* out, size_t out_step) const;
  double span_probability(size_t start, std::span<const Label> labels, Label not_next) const;

 private:
  double forward(const float* emissions);
  void backward();

  // log sum_i exp(log_alpha[token - 1][i] + transitions[i][to])
  double log_incoming(size_t token, size_t to);

  // Fills sources_ with P(each label at token - 1 | `to` at token).
  void weigh_sources(size_t token, size_t to) const;

  // Does both, with an exponential for each source.
  double weigh_in_logs(size_t token, size_t to) const;

  // exp(transitions[i][to] - highest_[to]) for each i.
  const double* factors_into(size_t token, size_t to) const;

  std::function<void()> poll_ = [] {};
  const Transitions* transitions_ = nullptr;
  size_t num_tokens_ = 0, num_labels_ = 0;
  std::vector<double> log_alpha_;  // [token][label], each row less its maximum
  std::vector<double> alpha_;      // its exponential
  std::vector<double> sums_;       // [token][label]: alpha[token - 1] . factors_into(token, label)
  std::vector<double> marginals_;  // [token][label]
  mutable std::vector<double> sources_, factors_, highest_;
  mutable std::vector<const float*> factors_of_;  // for each label, the scores that its factors were made from
};

}  // namespace seqlab
