// Raw text to tokens and sentences. docs/text.md gives the rules.
#pragma once

#include <cstdint>

#include "base/flat_map.hpp"
#include "text/table.hpp"

namespace seqlab {

enum class Rule { clinical, liu2017 };

class Tokenizer {
 public:
  explicit Tokenizer(Rule rule = Rule::clinical) : rule_(rule) {}

  // Fills words().tokens and sentence_ends from words().text, reusing their memory. Breaks whose
  // break_context is in `unbroken` are not made.
  void split(Table& table, const FlatMap& unbroken) const;

 private:
  Rule rule_;
};

// The hash of what surrounds a sentence break before token `row`, which is 1 or more.
uint64_t break_context(const Column& words, size_t row);

}  // namespace seqlab
