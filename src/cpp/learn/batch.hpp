// A fixed set of sentences as a linear map from weights to scores, with its transpose.
//
// A node is a row of scores, and later of their gradient. Nodes are numbered in this order:
//   tokens       one for each token
//   steps        num_labels for each transition matrix: one matrix for each chunk or, with edges, for each
//   token entries      those that several of the batch's tokens share; the others are written out in their
//   token
// Both directions are lists to add up, so threads never write to one place and the order of sums is fixed.
#pragma once

#include "base/team.hpp"
#include "learn/layout.hpp"

namespace seqlab {

// The lists for the gradient of one kind of weight, rows or cells.
struct Sources {
  Buffer<uint32_t> targets;           // the distinct rows or cells that the batch uses
  Lists lists;                        // for each target: nodes, or for cells node * stride + label
  Buffer<float> masses;               // for each target: the sum of its squared values over the batch's tokens
  Buffer<float> shares;               // for each target: 1 / the number of batches that use it
  std::vector<uint32_t> part_starts;  // the targets, cut into parts that share no cache line of weights
};

struct Minibatch {
  static constexpr size_t kParts = 8;

  // Sentences that one thread takes at a time.
  struct Chunk {
    uint32_t first_sentence, last_sentence, first_token, last_token;
  };

  std::vector<uint32_t> sentences;
  std::vector<Chunk> chunks;
  uint32_t first_step, first_entry, num_nodes;

  Lists node_rows;  // rows of weights; entry e of the batch is the row layout.num_rows + e
  Lists node_cells;
  Buffer<uint32_t> cell_places;  // for each of node_cells.items: node * stride + label
  Lists entry_tokens;
  Sources rows, cells;

  size_t num_tokens() const { return first_step; }
  size_t num_entries() const { return num_nodes - first_entry; }
};

// Deals the shuffled sentences into batches of about `batch_tokens` tokens.
std::vector<Minibatch> make_batches(const Problem& problem, const Layout& layout, size_t batch_tokens, uint64_t seed,
                                    Team& team);

}  // namespace seqlab
