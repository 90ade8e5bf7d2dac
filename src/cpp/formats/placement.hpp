// Lays spans of characters on tokens, so that no token is in two of them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "text/table.hpp"

namespace seqlab {

struct Placement {
  // The spans that were placed, in the order of the text: which one, its first token, the token after its
  // last.
  std::vector<uint32_t> placed, first, stop;
  // The spans that are off the token edges, that lost to a longer one, and that cover no token.
  std::vector<uint32_t> widened, overlapped, empty;
};

// `tokens` are in order and do not overlap. Among overlapping spans of one length, the earliest wins.
Placement place_spans(std::span<const Token> spans, std::span<const Token> tokens);

}  // namespace seqlab
