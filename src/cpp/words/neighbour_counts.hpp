// How often each word stands near each other one.
#pragma once

#include "words/word_stream.hpp"

namespace seqlab {

// A sparse matrix with a row for each kept word. Column words.size() is for the words that are not kept.
struct NeighbourCounts {
  Buffer<uint32_t> starts, words, counts;
};

// The token at this offset counts `weight` times.
struct Offset {
  int32_t offset;
  uint32_t weight;
};

// One matrix for each window. Windows run on past the ends of sentences and documents.
std::vector<NeighbourCounts> count_neighbours(const WordStream& stream, const std::vector<std::vector<Offset>>& windows,
                                              ThreadPool& pool);

}  // namespace seqlab
