#include "formats/csv_rows.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "formats/utf8.hpp"

namespace seqlab {
namespace {

// A row with more cells of several lines than this, past the header's width, has lost track of its quotes. If it were
// followed to its end, a file of such rows would be scanned once for each of them.
constexpr size_t kMostSurplusNotes = 4;

struct Row {
  const char* end;
  RowFault fault = RowFault::none;
  size_t cells = 0;
  bool blank = false;
};

// Its functions give nothing where the block ends too early to tell.
class RowScanner {
 public:
  RowScanner(const char* end, char separator, size_t width, bool is_last, const CsvPadding& padding)
      : end_(end), separator_(separator), width_(width), is_last_(is_last), padding_(padding) {}

  // The padding in the last row, if that was sound.
  const std::vector<std::string_view>& gaps() const { return gaps_; }

  std::optional<Row> next(const char* start) {
    std::optional<Row> row = scan(start);
    if (row && row->fault == RowFault::stray) return Row{past_line_end(line_end(start)), RowFault::stray};
    if (!row || row->fault != RowFault::quote) return row;
    for (const char* line = start;;) {
      line = past_line_end(line_end(line));
      const std::optional<Row> following = line ? scan(line) : std::nullopt;
      if (!following) return {};
      if (line == end_ || (following->fault == RowFault::none && !following->blank)) return Row{line, RowFault::quote};
    }
  }

 private:
  std::optional<Row> scan(const char* at) {
    const char* const row_start = at;
    const uint8_t separator = separator_;
    const auto ends_cell = [=](auto byte) { return (byte == separator) | (byte == '\n') | (byte == '\r'); };
    bool blank = true, is_text_quoted = false;
    size_t num_quoted = 0, surplus_notes = 0;
    gaps_.clear();
    for (size_t cell = 0;; ++cell, ++at) {
      const char *const start = at, *first = past_blanks(at), *last;
      if (first < end_ && *first == '"') {
        at = first;
        do {
          at = find_byte(at + 1, end_, [](auto byte) { return byte == '"'; });
          if (at == end_) return is_last_ ? std::optional(Row{at, RowFault::quote}) : std::nullopt;
        } while (++at < end_ && *at == '"');
        last = std::exchange(at, past_blanks(at));
        if (at < end_ && !ends_cell(static_cast<uint8_t>(*at))) return Row{at, RowFault::quote};
        surplus_notes += cell >= width_ && count_line_ends({first, last});
        if (surplus_notes > kMostSurplusNotes) return Row{at, RowFault::quote};
        blank = blank && last - first == 2;
        ++num_quoted, is_text_quoted |= cell == padding_.text || width_ == 1;
      } else {
        last = at = find_byte(first, end_, ends_cell);
        blank = blank && first == last;
        if (cell == padding_.id || cell == padding_.group) {
          while (last > first && is_blank(last[-1])) --last;
        } else {
          first = start + (padding_.after_separator && cell > 0 && first > start);
        }
      }
      if (start < first) gaps_.emplace_back(start, first);
      if (last < at) gaps_.emplace_back(last, at);
      if (at < end_ && *at == separator_) continue;
      if (!(at = past_line_end(at))) return {};
      const bool fits = cell + 1 == width_;
      // A spreadsheet quotes all the cells of an empty row, or none. "" for the text alone is an empty note.
      blank = blank && !(fits && is_text_quoted && num_quoted == 1);
      if (fits && num_quoted == 1 && may_be_rows(row_start, at)) return Row{at, RowFault::stray};
      return Row{at, blank || fits ? RowFault::none : RowFault::width, cell + 1, blank};
    }
  }

  // Tabs and bars often part cells that are never quoted. Two stray quotes then look like one cell of several lines.
  bool may_be_rows(const char* start, const char* end) const {
    if ((separator_ != '\t' && separator_ != '|') || width_ == 1 || *start == separator_) return false;
    size_t lines = 0;
    for (const char* stop; start < end; start = stop + 1) {
      if ((stop = line_end(start)) == start) continue;
      if (!lines && std::all_of(stop, end, [](char byte) { return byte == '\n' || byte == '\r'; })) return false;
      if (size_t(std::count(start, stop, separator_)) + 1 != width_) return false;
      ++lines;
    }
    return lines > 1;
  }

  const char* line_end(const char* at) const {
    return find_byte(at, end_, [](auto byte) { return (byte == '\n') | (byte == '\r'); });
  }

  bool is_blank(char byte) const { return byte == ' ' || (byte == '\t' && separator_ != '\t'); }

  const char* past_blanks(const char* at) const {
    while (at < end_ && is_blank(*at)) ++at;
    return at;
  }

  const char* past_line_end(const char* at) const {
    if (at == end_ || (*at == '\r' && at + 1 == end_)) return is_last_ ? end_ : nullptr;
    return at + 1 + (at[0] == '\r' && at[1] == '\n');
  }

  const char* end_;
  char separator_;
  size_t width_;
  bool is_last_;
  CsvPadding padding_;
  std::vector<std::string_view> gaps_;
};

bool repeats(std::string_view header, std::string_view row) {
  if (row.starts_with(kBom)) row.remove_prefix(kBom.size());
  return !header.empty() && row.starts_with(header) && row.find_first_not_of(" \r\n", header.size()) == row.npos;
}

}  // namespace

CsvRows find_csv_rows(std::string_view block, char separator, size_t width, bool is_last, std::string_view header,
                      const CsvPadding& padding) {
  RowScanner scanner(block.data() + block.size(), separator, width, is_last, padding);
  CsvRows found;
  const auto keep = [&](const char* from, const char* to) {
    const size_t start = from - block.data();
    if (found.runs.empty() || found.runs.back().second != start) found.runs.emplace_back(start, start);
    found.runs.back().second += to - from;
  };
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
      const char* from = bytes.data();
      for (const std::string_view gap : scanner.gaps()) keep(std::exchange(from, gap.data() + gap.size()), gap.data());
      keep(from, row->end);
    }
    found.size += bytes.size();
    found.num_lines += lines;
  }
  return found;
}

}  // namespace seqlab
