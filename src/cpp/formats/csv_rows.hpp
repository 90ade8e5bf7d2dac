// Finds where the rows of a CSV file end and which are broken, so that blocks of sound rows can be parsed apart.
// A lenient parser would not do: after a quote that is left open, it joins two patients' notes and says nothing.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace seqlab {

enum class RowFault { none, width, quote, stray, encoding };

struct BrokenRow {
  size_t row, line, last_line;
  RowFault fault;
  size_t cells;
};

// Rows and lines count from 0 at the start of the block. Blank rows are left out, and have no number.
struct CsvRows {
  size_t size = 0, num_rows = 0, num_lines = 0;  // of the whole rows, with which the block starts
  std::vector<std::pair<size_t, size_t>> runs;   // the bytes of the sound rows, without their padding
  std::vector<int64_t> rows, lines;              // of each sound row
  std::vector<BrokenRow> broken;
};

// What tells a cell's own blanks from padding. Blanks outside a cell's quotes are always padding.
struct CsvPadding {
  static constexpr size_t kNone = SIZE_MAX;

  bool after_separator = false;                    // one blank belongs to each separator
  size_t text = kNone, id = kNone, group = kNone;  // an id or a group has none of its own, unless it is quoted
};

// `is_last`: the file ends with this block. A row with a misplaced quote reaches to the next line that starts a
// sound row. A row that repeats `header`, as where files have been joined, counts as blank.
CsvRows find_csv_rows(std::string_view block, char separator, size_t width, bool is_last, std::string_view header,
                      const CsvPadding& padding = {});

}  // namespace seqlab
