// Sequences whose features the caller made, as keys and values.
#pragma once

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

  void clear() {
    keys.clear();
    values.clear();
    all_ones = true;
    token_starts.resize(1);
    sequence_starts.resize(1);
  }
};

}  // namespace seqlab
