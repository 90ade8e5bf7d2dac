// Cuts a matrix of transitions into tiles, so that blocks of forbidden ones cost nothing.
#pragma once

#include <span>
#include <vector>

#include "chain/kernels/table.hpp"

namespace seqlab {

class Tiling {
 public:
  // allowed: [vector][row]. Training repeats one pattern, so this returns at once if it has not changed.
  void assign(std::span<const uint8_t> allowed, size_t num_rows);

  const std::vector<Tile>& tiles() const { return tiles_; }
  const std::vector<uint32_t>& rows() const { return rows_; }
  const std::vector<uint64_t>& row_bits() const { return row_bits_; }

 private:
  // Appends the tile's rows to rows_.
  Tile make_tile(size_t first_vector, size_t num_vectors);

  size_t num_rows_ = 0;
  std::vector<uint8_t> allowed_;
  std::vector<Tile> tiles_;
  std::vector<uint32_t> rows_;
  std::vector<uint64_t> row_bits_;
};

}  // namespace seqlab
