// Whether a sentence ends between two tokens. The rules read characters, so joins do not change them.
#pragma once

#include <cstdint>

#include "base/flat_map.hpp"
#include "text/lines.hpp"
#include "text/settings.hpp"

namespace seqlab {

// A sentence ends at a line break, or after a stop and at most this many quotes and brackets.
inline constexpr int kMaxClosers = 3;

bool ends_sentence(Chars text, Gap gap, Rule rule);

// Whether the full stop at `stop` follows an initial, a known abbreviation or a dotted one such as "q.d".
bool follows_short_form(Chars text, Place stop);

// Whether the full stop at `stop` has one or two letters on each side, as the first of "q.d." has.
bool is_inner_stop(Chars text, Place stop);

// Tells starters from other capitalised words, so that remembering "E. Coli" leaves "vitamin E. The" alone.
// Models store this hash, so changing it changes the model format.
uint64_t hash_context(Chars text, Gap gap);
bool has_context_in(const FlatMap& contexts, Chars text, Gap gap);

}  // namespace seqlab
