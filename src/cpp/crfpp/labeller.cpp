#include "crfpp/labeller.hpp"

#include <cfloat>
#include <cmath>

#include "chain/n_best.hpp"
#include "chain/viterbi.hpp"

namespace seqlab::crfpp {
namespace {

// With six decimals.
void append_probability(double probability, std::string& out) {
  char digits[] = "0.000000";
  uint32_t rest = std::clamp(probability, 0.0, 1.0) * 1e6 + 0.5;
  for (size_t at = 7; at > 1; --at, rest /= 10) digits[at] += rest % 10;
  digits[0] += rest;
  out.append(digits, 8);
}

}  // namespace

Labeller::Labeller(const TemplateFeatures& features, const Weights& weights, std::vector<std::string> labels,
                   Options options, std::function<void()> poll)
    : features_(features),
      weights_(weights),
      labels_(std::move(labels)),
      options_(options),
      poll_(std::move(poll)),
      scorer_(features.scorer(weights)),
      transition_scores_(weights.transitions(), weights.transitions() + weights.num_labels() * weights.stride()),
      keys_(features) {
  const size_t num_lines = features.token_lines.size() + features.transition_feature_lines.size() + 1;
  rounding_error_ = rounding_error(num_lines, options.cost_factor * weights.largest() * num_lines);
  scale(transition_scores_);
  shared_.assign(transition_scores_.data(), weights.num_labels(), weights.stride());
}

void Labeller::scale(Buffer<float>& scores) const {
  int overflows = 0;
  const float factor = std::min<double>(options_.cost_factor, FLT_MAX);
  for (float& score : scores) overflows |= !(std::abs(score *= factor) < 1e36f);
  if (overflows) throw ModelError("the model's scores overflow; its weights or the cost factor are too large");
}

const Transitions& Labeller::score(const Table& table) {
  const size_t size = table.num_tokens(), matrix = weights_.num_labels() * weights_.stride();
  emissions_.resize(size * weights_.stride());
  scorer_->score(table, 0, size, emissions_.data());
  scale(emissions_);
  if (!weights_.has_transition_features() || size == 1) return shared_;
  transition_scores_.resize((size - 1) * matrix);
  for (size_t at = 0; at < transition_scores_.size(); at += matrix)
    std::copy_n(weights_.transitions(), matrix, &transition_scores_[at]);
  scorer_->add_transition_features(table, 0, size, transition_scores_.data());
  scale(transition_scores_);
  with_transition_features_.assign(transition_scores_.data(), weights_.num_labels(), weights_.stride(), size - 1);
  return with_transition_features_;
}

void Labeller::label(const DataReader& reader, std::string& out) {
  const size_t size = reader.table.num_tokens();
  const Transitions& transitions = score(reader.table);
  const auto print_head = [&](const std::string& head, std::span<const Label> path) {
    append_probability(chain_.span_probability(0, path), out += head);
    out += '\n';
  };
  const bool needs_sums = options_.n_best > 0 || options_.verbosity > 0;
  if (needs_sums) {
    chain_.run(emissions_.data(), size, transitions);
    marginals_.resize(emissions_.size());
    chain_.marginals(marginals_.data());
  }
  if (options_.n_best > 0) {
    for (size_t rank = 0;
         const ScoredPath& path : n_best(emissions_.data(), size, transitions, options_.n_best, poll_)) {
      print_head("# " + std::to_string(rank++) + " ", path.labels);
      print(reader, path.labels, out);
    }
    return;
  }
  path_.resize(size);
  if (needs_sums) lattice_ = emissions_;  // Viterbi overwrites what it is given
  float* lattice = (needs_sums ? lattice_ : emissions_).data();
  viterbi(lattice, size, transitions, path_.data());
  if (ties_.find(lattice, size, transitions, rounding_error_, path_.data())) settle_ties(reader.table);
  if (needs_sums) print_head("# ", path_);
  print(reader, path_, out);
}

// CRF++ sums a score's weights as floats, in the template's order, and does all the rest in double.
void Labeller::settle_ties(const Table& table) {
  keys_.read(table, 0, path_.size());
  const auto emission = [&](size_t token, Label label) {
    float sum = 0;
    for (const TemplateLine& line : features_.token_lines) sum += weights_.weight(keys_.key(line, token), label);
    return options_.cost_factor * sum;
  };
  const auto transition = [&](size_t token, Label from, Label to) {
    float sum = weights_.transitions()[from * weights_.stride() + to];
    for (const TemplateLine& line : features_.transition_feature_lines) {
      sum += weights_.transition_weight(keys_.key(line, token), from, to);
    }
    return options_.cost_factor * sum;
  };
  ties_.settle({emission, transition, ExactScores::Order::kLeftToRight}, path_.size(), path_.data());
}

void Labeller::print(const DataReader& reader, std::span<const Label> path, std::string& out) const {
  for (size_t t = 0; t < path.size(); ++t) {
    const auto print_label = [&](size_t label) {
      (out += '\t') += labels_[label];
      if (options_.verbosity > 0) append_probability(marginals_[t * weights_.stride() + label], out += '/');
    };
    out += reader.row(t);
    print_label(path[t]);
    for (size_t label = 0; options_.verbosity > 1 && label < labels_.size(); ++label) print_label(label);
    out += '\n';
  }
  out += '\n';
}

}  // namespace seqlab::crfpp
