#include "formats/csv_rows.hpp"

#include <optional>

#include "formats/utf8.hpp"

namespace seqlab {
namespace {

struct Row {
  const char* end;
  RowFault fault = RowFault::none;
  size_t cells = 0;
  bool blank = false;
};

// Its functions give nothing where the block ends too early to tell.
class RowScanner {
 public:
  RowScanner(const char* end, char separator, size_t width, bool is_last)
      : end_(end), separator_(separator), width_(width), is_last_(is_last) {}

  std::optional<Row> next(const char* start) const {
    std::optional<Row> row = scan(start);
    if (!row || row->fault != RowFault::quote) return row;
    for (const char* line = start;;) {
      line = past_line_end(find_byte(line, end_, [](auto byte) { return (byte == '\n') | (byte == '\r'); }));
      const std::optional<Row> following = line ? scan(line) : std::nullopt;
      if (!following) return {};
      if (line == end_ || (following->fault == RowFault::none && !following->blank)) return Row{line, RowFault::quote};
    }
  }

 private:
  std::optional<Row> scan(const char* at) const {
    const uint8_t separator = separator_;
    const auto ends_cell = [=](auto byte) { return (byte == separator) | (byte == '\n') | (byte == '\r'); };
    bool blank = true;
    for (size_t cells = 1;; ++cells, ++at) {
      const char* start = at;
      if (at < end_ && *at == '"') {
        do {
          at = find_byte(at + 1, end_, [](auto byte) { return byte == '"'; });
          if (at == end_) return is_last_ ? std::optional(Row{at, RowFault::quote}) : std::nullopt;
        } while (++at < end_ && *at == '"');
        if (at < end_ && !ends_cell(static_cast<uint8_t>(*at))) return Row{at, RowFault::quote};
        blank = blank && at - start == 2 && width_ > 1;  // in a lone column, "" is how an empty note is written
      } else {
        at = find_byte(at, end_, ends_cell);
        blank = blank && std::all_of(start, at, [](char byte) { return byte == ' ' || byte == '\t'; });
      }
      if (at < end_ && *at == separator_) continue;
      if (!(at = past_line_end(at))) return {};
      return Row{at, blank || cells == width_ ? RowFault::none : RowFault::width, cells, blank};
    }
  }

  const char* past_line_end(const char* at) const {
    if (at == end_ || (*at == '\r' && at + 1 == end_)) return is_last_ ? end_ : nullptr;
    return at + 1 + (at[0] == '\r' && at[1] == '\n');
  }

  const char* end_;
  char separator_;
  size_t width_;
  bool is_last_;
};

bool repeats(std::string_view header, std::string_view row) {
  if (row.starts_with(kBom)) row.remove_prefix(kBom.size());
  return !header.empty() && row.starts_with(header) && row.find_first_not_of("\r\n", header.size()) == row.npos;
}

}  // namespace

CsvRows find_csv_rows(std::string_view block, char separator, size_t width, bool is_last, std::string_view header) {
  const RowScanner scanner(block.data() + block.size(), separator, width, is_last);
  CsvRows found;
  while (found.size < block.size()) {
    std::optional<Row> row = scanner.next(&block[found.size]);
    if (!row) break;
    const std::string_view bytes(&block[found.size], row->end);
    const size_t lines = count_line_ends(bytes.substr(0, bytes.size() - 1 - bytes.ends_with("\r\n"))) + 1;
    if (row->fault == RowFault::none && !is_utf8(bytes)) row->fault = RowFault::encoding;
    if (row->fault != RowFault::none) {
      found.broken.push_back({found.num_rows++, found.num_lines, found.num_lines + lines - 1, row->fault, row->cells});
    } else if (!row->blank && !repeats(header, bytes)) {
      found.rows.push_back(found.num_rows++);
      found.lines.push_back(found.num_lines);
      if (found.runs.empty() || found.runs.back().second != found.size) found.runs.emplace_back(found.size, found.size);
      found.runs.back().second += bytes.size();
    }
    found.size += bytes.size();
    found.num_lines += lines;
  }
  return found;
}

}  // namespace seqlab
