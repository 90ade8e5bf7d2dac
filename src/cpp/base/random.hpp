// Seeded random numbers that are the same on every platform, which the standard distributions are not.
#pragma once

#include <numeric>
#include <vector>

#include "base/hash.hpp"

namespace seqlab {

class Random {
 public:
  explicit Random(uint64_t seed) : seed_(mix(seed, 1)) {}

  uint64_t next() { return mix(mix(seed_, ++draws_), seed_); }
  size_t below(size_t bound) { return static_cast<__uint128_t>(next()) * bound >> 64; }

  // The numbers below `count` in a random order.
  std::vector<uint32_t> permutation(size_t count) {
    std::vector<uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (size_t left = count; left > 1; --left) std::swap(order[left - 1], order[below(left)]);
    return order;
  }

 private:
  uint64_t seed_, draws_ = 0;
};

}  // namespace seqlab
