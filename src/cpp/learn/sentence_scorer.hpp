// Scores single sentences under any weights, in any order, which is what the SSVM and the online learners need.
#pragma once

#include "learn/layout.hpp"
#include "learn/ssvm_kernels.hpp"

namespace seqlab {

struct WeightsInUse {
  const float* values;
  uint64_t version;  // above 0, and another whenever the values or the scale change
  float scale = 1;   // multiplies all scores
};

class SentenceScorer {
 public:
  // One sentence's scores, fixed ones included. Keep one for each thread.
  struct alignas(64) Scores {
    Buffer<float> emissions;  // [token][stride]
    Buffer<float>
        transition_scores;    // [from][stride], or with transition features one such for each token but the first
    Transitions transitions;  // the same, ready for the chain
    uint64_t version = 0;     // of the weights that shared steps were made from
  };

  explicit SentenceScorer(const Problem& problem);

  void score(WeightsInUse weights, size_t sentence, Scores& out) const;

  // The score of a path, which must be asked for before the chain overwrites the emissions.
  double path_score(const Scores& scores, std::span<const Label> path) const;

  // Calls visit(index of a weight, value) for all that make up the score of a label at a token.
  template <class Visit>
  void for_each_weight(size_t token, Label label, Visit visit) const {
    const size_t column = layout.rows_offset() + label, stride = layout.stride;
    const auto visit_places = [&](const Places& places, size_t list) {
      for (const uint32_t& row : places.rows[list]) {
        if (layout.is_learned(column + row * stride)) visit(column + row * stride, places.rows.value_of(row));
      }
      for (const uint32_t& cell : places.cells[list]) {
        if (layout.cell_labels[cell] == label) visit(cell, places.cells.value_of(cell));
      }
    };
    visit_places(tokens_, token);
    for (uint32_t entry : problem.data.token_entries[token]) visit_places(entries_, entry);
  }

  // The same for the step into a token.
  template <class Visit>
  void for_each_weight(size_t token, Label from, Label to, Visit visit) const {
    const size_t cell = layout.rows_offset() + from * layout.stride + to;
    if (problem.learn_transitions && layout.is_learned(cell)) visit(cell, 1);
    for (const uint32_t& row : transition_feature_rows_[token])
      visit(cell + row * layout.stride, transition_feature_rows_.value_of(row));
  }

  const Problem& problem;
  const Layout layout;
  const SsvmKernels& kernels;

 private:
  // Lists of features, as the places of their weights.
  struct Places {
    Places(const Lists& features, size_t count, const Layout& layout);
    Lists rows, cells;
  };

  void add_cells(const float* weights, size_t token, float* row) const;
  void score_transitions(WeightsInUse weights, size_t sentence, Scores& out) const;

  Places tokens_, entries_;
  Lists transition_feature_rows_;  // for each token, the first row of each of its transition features
  bool has_transition_features_;
};

}  // namespace seqlab
