// Decides which characters of a note are hidden: its spans, its doubtful tokens, and other mentions of both.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "text/table.hpp"

namespace seqlab {

// What of a span is looked for elsewhere in the note. The numbers are those of seqlab.deid.kinds.
enum class Repeat : uint8_t { nothing, whole, each_word };

struct Stretch {
  uint32_t start, end;  // in characters
  uint32_t label;
  float confidence;       // negative if there is none
  bool is_doubt = false;  // in the result: it is hidden only because of the doubts
};

struct Evidence {
  std::vector<Stretch> spans;         // in any order, and they may overlap
  std::vector<Stretch> doubts;        // single tokens, in order
  std::vector<std::u32string> known;  // values from outside the text, such as the patient's number
  uint32_t known_label = 0;
  std::vector<Repeat> repeats;  // for each label
};

// The words of a name that say nothing of whose it is, unless they end it and are capitalised.
std::span<const std::u32string_view> name_particles();

// In order and not overlapping. Where spans overlap, the longest has the shared part. More doubts never cover less.
std::vector<Stretch> cover(std::u32string_view text, Evidence evidence);

}  // namespace seqlab
