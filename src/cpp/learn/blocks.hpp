// Work on long vectors, shared among threads in a way that their number cannot change.
#pragma once

#include <array>

#include "base/thread_pool.hpp"

namespace seqlab {

// Calls task(first, last) on blocks of a long vector and adds up what it returns, in a fixed order.
template <class Task>
auto sum_over_blocks(size_t size, ThreadPool& pool, Task task) {
  constexpr size_t kBlock = 1 << 15;
  std::vector<decltype(task(0, 0))> sums((size + kBlock - 1) / kBlock);
  pool.run(sums.size(),
           [&](size_t block, size_t) { sums[block] = task(block * kBlock, std::min(size, (block + 1) * kBlock)); });
  decltype(task(0, 0)) total{};
  for (const auto& sum : sums) {
    for (size_t at = 0; at < total.size(); ++at) total[at] += sum[at];
  }
  return total;
}

// Calls change(i) for each i below `size`.
template <class Change>
void for_blocks(size_t size, ThreadPool& pool, Change change) {
  sum_over_blocks(size, pool, [&](size_t first, size_t last) {
    for (size_t i = first; i < last; ++i) change(i);
    return std::array<double, 0>{};
  });
}

// The sum of term(i) for each i below `size`.
template <class Term>
double sum_terms(size_t size, ThreadPool& pool, Term term) {
  return sum_over_blocks(size, pool, [&](size_t first, size_t last) {
    double lanes[4] = {};
    for (; first + 4 <= last; first += 4) {
      for (size_t lane = 0; lane < 4; ++lane) lanes[lane] += term(first + lane);
    }
    for (; first < last; ++first) lanes[0] += term(first);
    return std::array{lanes[0] + lanes[1] + lanes[2] + lanes[3]};
  })[0];
}

}  // namespace seqlab
