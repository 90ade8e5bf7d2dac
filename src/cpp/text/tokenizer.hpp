// Raw text to tokens and sentences. docs/text.md gives the rules.
#pragma once

#include <cstdint>

#include "base/flat_map.hpp"
#include "text/normalizer.hpp"
#include "text/scripts.hpp"
#include "text/settings.hpp"
#include "text/table.hpp"

namespace seqlab {

// Longer sentences are cut, which bounds the memory that tagging one takes.
inline constexpr size_t kMaxSentenceTokens = 10'000;

class Tokenizer {
 public:
  explicit Tokenizer(Rule rule = Rule::clinical, Joins joins = {}, Scripts by_letter = 0)
      : rule_(rule), joins_(joins), by_letter_(by_letter) {}

  // Normalises words().text, and fills words().tokens, `given` and sentence_ends from it, reusing their memory.
  // Breaks whose break_context is in `no_break_contexts` are not made, except to keep to kMaxSentenceTokens.
  void split(Table& table, const FlatMap& no_break_contexts, Normalizer& normalizer) const;

 private:
  Rule rule_;
  Joins joins_;
  Scripts by_letter_;
};

// The hash of what surrounds a sentence break before token `row`, which is 1 or more: the last word
// (case-folded, digits as 0), the punctuation after it, the line breaks, and the kind of the next character.
uint64_t break_context(const Column& words, size_t row);

}  // namespace seqlab
