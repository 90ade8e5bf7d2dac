// Keeps together what a corpus's own tokens do: "well-known", "1.8", "U.S." and the like.
#pragma once

#include "text/token_map.hpp"

namespace seqlab {

// Applies the joins that turn on punctuation, which are all but Join::alphanumeric.
void join_at_symbols(Chars text, Joins joins, TokenMap& map);

}  // namespace seqlab
