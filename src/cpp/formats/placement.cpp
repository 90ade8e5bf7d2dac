#include "formats/placement.hpp"

#include <algorithm>

namespace seqlab {
namespace {

struct Candidate {
  uint32_t span, first, stop;
};

// Keeps the longest of the candidates that share a token, in the order of the text.
void settle_overlaps(std::vector<Candidate>& candidates, std::span<const Token> spans, size_t num_tokens,
                     std::vector<uint32_t>& losers) {
  std::ranges::stable_sort(candidates, {}, [&](const Candidate& candidate) {
    const Token span = spans[candidate.span];
    return std::pair(int64_t{span.start} - span.end, span.start);
  });
  std::vector<bool> taken(num_tokens);
  std::vector<Candidate> winners;
  for (const Candidate& candidate : candidates) {
    // A longer span cannot lie strictly inside this one, so only its end tokens can be taken.
    if (taken[candidate.first] || taken[candidate.stop - 1]) {
      losers.push_back(candidate.span);
    } else {
      std::fill(taken.begin() + candidate.first, taken.begin() + candidate.stop, true);
      winners.push_back(candidate);
    }
  }
  std::ranges::sort(winners, {}, &Candidate::first);
  std::ranges::sort(losers);
  candidates = std::move(winners);
}

}  // namespace

Placement place_spans(std::span<const Token> spans, std::span<const Token> tokens) {
  Placement placement;
  std::vector<Candidate> candidates;
  candidates.reserve(spans.size());
  bool in_order = true;
  for (uint32_t index = 0; index < spans.size(); ++index) {
    const Token span = spans[index];
    const uint32_t first = std::ranges::upper_bound(tokens, span.start, {}, &Token::end) - tokens.begin();
    const uint32_t stop = std::ranges::lower_bound(tokens, span.end, {}, &Token::start) - tokens.begin();
    if (first >= stop) {
      placement.empty.push_back(index);
      continue;
    }
    in_order &= candidates.empty() || candidates.back().stop <= first;
    candidates.push_back({index, first, stop});
  }
  if (!in_order) settle_overlaps(candidates, spans, tokens.size(), placement.overlapped);
  for (const auto [span, first, stop] : candidates) {
    placement.placed.push_back(span);
    placement.first.push_back(first);
    placement.stop.push_back(stop);
    if (tokens[first].start != spans[span].start || tokens[stop - 1].end != spans[span].end) {
      placement.widened.push_back(span);
    }
  }
  return placement;
}

}  // namespace seqlab
