// Scores tokens by template features.
#include "features/template_features.hpp"

namespace seqlab {
namespace {

class TemplateScorer final : public Scorer {
 public:
  TemplateScorer(const TemplateFeatures& features, const Weights& weights)
      : features_(features), weights_(weights), keys_(features) {}

  void score(const Table& table, size_t start, size_t end, float* emissions) override {
    keys_.read(table, start, end);
    std::fill_n(emissions, (end - start) * weights_.stride(), 0.0f);
    for (const TemplateLine& line : features_.token_lines) {
      for (size_t t = 0; t < end - start; ++t) lookups_.add(keys_.key(line, t), t);
    }
    weights_.add_to(emissions, lookups_);
  }

  void add_edges(const Table& table, size_t start, size_t end, float* transitions) override {
    keys_.read(table, start, end);
    for (const TemplateLine& line : features_.edge_lines) {
      for (size_t t = 1; t < end - start; ++t) lookups_.add(keys_.key(line, t), t - 1);
      weights_.add_edges_to(transitions, lookups_);
    }
  }

 private:
  const TemplateFeatures& features_;
  const Weights& weights_;
  TemplateKeys keys_;
  Lookups lookups_;
};

}  // namespace

std::unique_ptr<Scorer> TemplateFeatures::scorer(const Weights& weights) const {
  return std::make_unique<TemplateScorer>(*this, weights);
}

}  // namespace seqlab
