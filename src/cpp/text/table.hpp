// A document as tokens: one row a token, one column for the words and one for each further kind of value.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"

namespace seqlab {

// Offsets in code points, the end excluded.
struct Token {
  uint32_t start, end;
};

// Code points, as Python counts them: lone surrogates are allowed.
using Text = Buffer<char32_t>;

struct Column {
  Text text;
  Buffer<Token> tokens;

  std::u32string_view operator[](size_t row) const {
    return {text.data() + tokens[row].start, tokens[row].end - tokens[row].start};
  }
};

struct Table {
  std::vector<Column> columns{1};       // the first holds the document's own text
  std::vector<uint32_t> sentence_ends;  // the row after each sentence's last; no sentence is empty
  bool spaced = true;                   // whether the white space between the words is the author's own

  Column& words() { return columns.front(); }
  const Column& words() const { return columns.front(); }
  size_t num_tokens() const { return words().tokens.size(); }
  size_t sentence_start(size_t sentence) const { return sentence ? sentence_ends[sentence - 1] : 0; }
};

}  // namespace seqlab
