// Sequences whose features the caller made, as keys and values.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "base/buffer.hpp"

namespace seqlab {

struct KeyedSequences {
  Buffer<uint64_t> keys;
  Buffer<float> values;                    // one for each key
  bool all_ones = true;                    // whether every value is 1
  std::vector<size_t> token_starts{0};     // among the keys; one more than there are tokens
  std::vector<size_t> sequence_starts{0};  // among the tokens, likewise

  size_t num_tokens() const { return token_starts.size() - 1; }
  size_t num_sequences() const { return sequence_starts.size() - 1; }
  size_t sequence_size(size_t sequence) const { return sequence_starts[sequence + 1] - sequence_starts[sequence]; }

  // The most that one of the sequence's tokens has: of features, and of the sum of their values' sizes.
  std::pair<size_t, float> heaviest_token(size_t sequence) const {
    std::pair<size_t, float> most;
    for (size_t token = sequence_starts[sequence]; token < sequence_starts[sequence + 1]; ++token) {
      const size_t first = token_starts[token], last = token_starts[token + 1];
      float sum = all_ones ? last - first : 0;
      for (size_t at = first; !all_ones && at < last; ++at) sum += std::abs(values[at]);
      most = {std::max(most.first, last - first), std::max(most.second, sum)};
    }
    return most;
  }

  void clear() {
    keys.clear();
    values.clear();
    all_ones = true;
    token_starts.resize(1);
    sequence_starts.resize(1);
  }
};

}  // namespace seqlab
