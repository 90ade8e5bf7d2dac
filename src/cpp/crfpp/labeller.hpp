// Labels sentences, and prints them as crf_test does.
#pragma once

#include "chain/forward_backward.hpp"
#include "chain/near_ties.hpp"
#include "crfpp/data_reader.hpp"
#include "features/template_features.hpp"

namespace seqlab::crfpp {

class Labeller {
 public:
  struct Options {
    size_t n_best;  // 0 prints the best path without its rank
    int verbosity;
    double cost_factor;  // multiplies every score
  };

  // Borrows the features and the weights. `poll` throws to end a long search.
  Labeller(const TemplateFeatures& features, const Weights& weights, std::vector<std::string> labels, Options options,
           std::function<void()> poll);

  // Appends to `out` for the one sentence that the reader holds.
  void label(const DataReader& reader, std::string& out);

 private:
  const Transitions& score(const Table& table);
  void scale(Buffer<float>& scores) const;
  void settle_ties(const Table& table);
  void print(const DataReader& reader, std::span<const Label> path, std::string& out) const;

  const TemplateFeatures& features_;
  const Weights& weights_;
  const std::vector<std::string> labels_;
  const Options options_;
  const std::function<void()> poll_;
  const std::unique_ptr<Scorer> scorer_;
  Buffer<float> emissions_, transition_scores_, marginals_, lattice_;
  Buffer<Label> path_;
  Transitions shared_, with_transition_features_;
  ForwardBackward chain_;
  TemplateKeys keys_;
  NearTies ties_;
  float rounding_error_;
};

}  // namespace seqlab::crfpp
