#include "chain/tiling.hpp"

#include <algorithm>

namespace seqlab {
namespace {

// In loads. A row takes one for each vector, one for its number and one for the value that multiplies it.
size_t cost(const Tile& tile) {
  constexpr size_t kStartingCost = 16;
  return kStartingCost + size_t{tile.num_rows} * (tile.num_vectors + 2);
}

}  // namespace

Tile Tiling::make_tile(size_t first_vector, size_t num_vectors) {
  const size_t first_row = rows_.size();
  for (uint32_t row = 0; row < num_rows_; ++row) {
    bool needed = false;
    for (size_t vector = first_vector; vector < first_vector + num_vectors; ++vector) {
      needed |= allowed_[vector * num_rows_ + row];
    }
    if (needed) rows_.push_back(row);
  }
  return {static_cast<uint32_t>(first_vector), static_cast<uint32_t>(num_vectors), static_cast<uint32_t>(first_row),
          static_cast<uint32_t>(rows_.size() - first_row)};
}

void Tiling::assign(std::span<const uint8_t> allowed, size_t num_rows) {
  if (num_rows == num_rows_ && std::ranges::equal(allowed, allowed_)) return;
  allowed_.assign(allowed.begin(), allowed.end());
  num_rows_ = num_rows;
  const size_t num_vectors = allowed.size() / num_rows;

  // The cheapest way to tile the vectors from each one on, and the width of its first tile.
  std::vector<std::pair<size_t, size_t>> cheapest(num_vectors + 1, {SIZE_MAX, 0});
  cheapest.back().first = 0;
  for (size_t first = num_vectors; first-- > 0;) {
    for (size_t width = 1; width <= std::min(kMaxTileVectors, num_vectors - first); ++width) {
      const size_t total = cost(make_tile(first, width)) + cheapest[first + width].first;
      cheapest[first] = std::min(cheapest[first], {total, width});
      rows_.clear();
    }
  }
  tiles_.clear();
  row_bits_.clear();
  for (size_t first = 0; first < num_vectors; first += cheapest[first].second) {
    tiles_.push_back(make_tile(first, cheapest[first].second));
    const size_t first_word = row_bits_.size();
    row_bits_.resize(first_word + (num_rows + kWordBits - 1) / kWordBits);
    for (uint32_t row : std::span(rows_).last(tiles_.back().num_rows)) {
      row_bits_[first_word + row / kWordBits] |= uint64_t{1} << row % kWordBits;
    }
  }
}

}  // namespace seqlab
