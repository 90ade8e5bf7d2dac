// The output of decoding. Python's Span objects, Arrow's columns and JSON are all views of it.
#pragma once

#include <limits>
#include <vector>

#include "chain/transitions.hpp"

namespace seqlab {

inline constexpr float kNoConfidence = std::numeric_limits<float>::quiet_NaN();

struct SpanRow {
  uint32_t document;    // the number of the text or table in its batch
  uint32_t start, end;  // in characters of the text as it was given
  uint32_t type;
  float confidence;
};

// The rows are in order of document and start.
using SpanTable = std::vector<SpanRow>;

// Which parts of Decoded to fill.
struct Wanted {
  bool labels = false, spans = true, confidence = false;
  float threshold = 2;  // of the uncertain tokens; above 1 there are none
};

struct Decoded {
  SpanTable spans;
  SpanTable uncertain;  // the other tokens whose probability of being in a span reaches the threshold
  std::vector<Label> labels;

  void append(const Decoded& later) {
    spans.insert(spans.end(), later.spans.begin(), later.spans.end());
    uncertain.insert(uncertain.end(), later.uncertain.begin(), later.uncertain.end());
    labels.insert(labels.end(), later.labels.begin(), later.labels.end());
  }
};

}  // namespace seqlab
