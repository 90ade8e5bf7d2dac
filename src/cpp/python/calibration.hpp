// Calibration's question, as the bindings of each learner that needs it ask it.
#pragma once

#include "learn/calibration.hpp"
#include "python/convert.hpp"

namespace seqlab {

// The three arrays of JudgedSpans.
inline py::tuple judged(const SentenceScorer& scorer, const Scheme& scheme, std::span<const float> weights, float scale,
                        const Array<uint32_t>& sentences, ThreadPool& pool) {
  const auto exists = [&](uint32_t sentence) { return sentence < scorer.problem.data.num_sentences(); };
  if (scheme.num_labels() != scorer.problem.num_labels || !std::ranges::all_of(view(sentences), exists)) {
    throw py::value_error("the scheme or the sentences do not fit the problem");
  }
  JudgedSpans spans;
  {
    py::gil_scoped_release released;
    spans = judge_spans(scorer, scheme, weights.data(), scale, view(sentences), pool);
  }
  return py::make_tuple(to_array(std::move(spans.sentences)), to_array(std::move(spans.confidences)),
                        to_array(std::move(spans.right)));
}

}  // namespace seqlab
