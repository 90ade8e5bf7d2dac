// What calibration needs to know: how sure a tagger would be of its spans, and whether they are right.
#pragma once

#include "base/thread_pool.hpp"
#include "learn/sentence_scorer.hpp"
#include "tagger/scheme.hpp"

namespace seqlab {

struct JudgedSpans {
  std::vector<uint32_t> sentences;
  std::vector<double> confidences;
  std::vector<uint8_t> right;
};

// The spans that the weights find in some sentences, when all scores are multiplied by `scale`.
JudgedSpans judge_spans(const SentenceScorer& scorer, const Scheme& scheme, const float* weights, float scale,
                        std::span<const uint32_t> sentences, ThreadPool& pool);

}  // namespace seqlab
