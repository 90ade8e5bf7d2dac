// Finds where the rows of a CSV file end and which are broken, so that blocks of sound rows can be parsed apart.
// A lenient parser would not do: after a quote that is left open, it joins two patients' notes and says nothing.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace seqlab {

enum class RowFault { none, width, quote, encoding };

struct BrokenRow {
  size_t row, line, last_line;
  RowFault fault;
  size_t cells;
};

// Rows and lines count from 0 at the start of the block. Blank rows are left out, and have no number.
struct CsvRows {
  size_t size = 0, num_rows = 0, num_lines = 0;  // of the whole rows, with which the block starts
  std::vector<std::pair<size_t, size_t>> runs;   // the bytes of the sound rows
  std::vector<int64_t> rows, lines;              // of each sound row
  std::vector<BrokenRow> broken;
};

// `is_last`: the file ends with this block. A row with a misplaced quote reaches to the next line that starts a
// sound row. A row that repeats `header`, as where files have been joined, counts as blank.
CsvRows find_csv_rows(std::string_view block, char separator, size_t width, bool is_last, std::string_view header);

}  // namespace seqlab
