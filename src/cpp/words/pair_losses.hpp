// The loss of merging each pair of classes, and the cheapest pair.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "base/buffer.hpp"

namespace seqlab {

// Compares several at once, so that no comparison waits for the one before.
inline size_t place_of_lowest(const float* values, size_t size) {
  float lows[8];
  std::ranges::fill(lows, INFINITY);
  size_t at = 0;
  for (; at + 8 <= size; at += 8) {
    for (size_t lane = 0; lane < 8; ++lane) lows[lane] = std::min(lows[lane], values[at + lane]);
  }
  for (; at < size; ++at) lows[0] = std::min(lows[0], values[at]);
  return std::find(values, values + size - 1, std::ranges::min(lows)) - values;
}

class PairLosses {
 public:
  struct Pair {
    size_t a, b;
    float loss;
  };

  PairLosses(size_t num_classes, size_t stride)
      : size_(num_classes), stride_(stride), losses_(num_classes * stride, INFINITY), floors_(num_classes, INFINITY) {}

  // Lets change(row) write one row, and not the column that mirrors it. Threads may do so for different rows.
  template <class Change>
  void change_row(size_t a, Change change) {
    change(&losses_[a * stride_]);
    losses_[a * stride_ + a] = INFINITY;
    floors_[a] = get(a, place_of_lowest(&losses_[a * stride_], size_));
  }

  float get(size_t a, size_t b) const { return losses_[a * stride_ + b]; }

  void set(size_t a, size_t b, float loss) {
    if (a == b) return;
    losses_[a * stride_ + b] = losses_[b * stride_ + a] = loss;
    floors_[a] = std::min(floors_[a], loss);
    floors_[b] = std::min(floors_[b], loss);
  }

  Pair cheapest() {
    for (;;) {
      const size_t a = place_of_lowest(floors_.data(), size_), b = place_of_lowest(&losses_[a * stride_], size_);
      if (std::exchange(floors_[a], get(a, b)) >= get(a, b)) return {std::min(a, b), std::max(a, b), get(a, b)};
    }
  }

 private:
  size_t size_, stride_;
  Buffer<float> losses_;
  std::vector<float> floors_;  // for each row, at most its lowest loss
};

}  // namespace seqlab
