// CRF++'s data: a token on each line, in columns. Each byte becomes one character, so any encoding will do.
#pragma once

#include <functional>
#include <string>

#include "text/table.hpp"

namespace seqlab::crfpp {

class DataReader {
 public:
  // The table gets the first `width` columns. To train on, every line needs as many as the first, and more than
  // that; the last is the label. `on_sentence` is called at the end of each.
  DataReader(size_t width, bool is_training, std::function<void(DataReader&)> on_sentence);

  // Each throws DataError, which starts with the line's number. A block may end anywhere.
  void read(std::string_view block);
  void finish();

  // Forgets the sentences so far.
  void clear();

  // A token's columns, with a tab between each two.
  std::string_view row(size_t token) const { return {&rows_[row_starts_[token]], &rows_[row_starts_[token + 1]]}; }

  Table table;

  // Lines that are not blank but start with a blank, which end a sentence and are otherwise skipped.
  size_t num_skipped = 0, first_skipped = 0;

 private:
  void read_lines(const char* at, const char* end);
  const char* read_token(const char* at, const char* end);
  void end_sentence();
  [[noreturn]] void fail(const std::string& problem) const;

  const size_t width_;
  const bool is_training_;
  const std::function<void(DataReader&)> on_sentence_;
  size_t line_ = 1, num_columns_ = 0;
  std::string unfinished_, rows_;
  std::vector<size_t> row_starts_{0};
};

}  // namespace seqlab::crfpp
