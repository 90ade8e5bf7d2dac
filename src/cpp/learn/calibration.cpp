#include "learn/calibration.hpp"

#include <algorithm>
#include <tuple>

#include "chain/viterbi.hpp"

namespace seqlab {

JudgedSpans judge_spans(const SentenceScorer& scorer, const Scheme& scheme, const float* weights, float scale,
                        std::span<const uint32_t> sentences, ThreadPool& pool) {
  struct Worker {
    SentenceScorer::Scores scores;
    Buffer<float> lattice;
    std::vector<Label> path;
    std::vector<std::tuple<size_t, size_t, uint32_t>> gold;
    ForwardBackward chain;
  };
  std::vector<Worker> workers(pool.size());
  std::vector<std::vector<std::pair<double, bool>>> found(sentences.size());
  const Problem& problem = scorer.problem;
  pool.run(sentences.size(), [&](size_t at, size_t thread) {
    Worker& own = workers[thread];
    const size_t start = problem.data.sentence_start(sentences[at]), size = problem.data.sentence_size(sentences[at]);
    scorer.score({weights, 1, scale}, sentences[at], own.scores);
    own.lattice = own.scores.emissions;
    own.path.resize(size);
    viterbi(own.lattice.data(), size, own.scores.transitions, own.path.data());
    own.gold.clear();
    scheme.for_each_span({&problem.labels[start], size}, [&](auto... span) { own.gold.emplace_back(span...); });
    scheme.for_each_span(own.path, [&](size_t first, size_t last, uint32_t type) {
      if (found[at].empty()) own.chain.run(own.scores.emissions.data(), size, own.scores.transitions);
      found[at].emplace_back(scheme.span_probability(own.chain, own.path, first, last),
                             std::ranges::binary_search(own.gold, std::tuple(first, last, type)));
    });
  });

  JudgedSpans judged;
  for (size_t at = 0; at < sentences.size(); ++at) {
    for (const auto& [confidence, right] : found[at]) {
      judged.sentences.push_back(sentences[at]);
      judged.confidences.push_back(confidence);
      judged.right.push_back(right);
    }
  }
  return judged;
}

}  // namespace seqlab
