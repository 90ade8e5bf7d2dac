// Brown clustering (Brown, Della Pietra, deSouza, Lai and Mercer, 1992).
#pragma once

#include "words/word_stream.hpp"

namespace seqlab {

struct BrownClusters {
  static constexpr size_t kMaxClasses = 10'000;

  std::vector<uint32_t> classes;                      // of each word
  std::vector<std::pair<uint32_t, uint32_t>> merges;  // the tree, from its leaves: the second joins the first
};

// num_classes is from 1 to the number of words. `passes` is how often each word may then move.
BrownClusters brown(const WordStream& stream, size_t num_classes, size_t passes, ThreadPool& pool);

}  // namespace seqlab
