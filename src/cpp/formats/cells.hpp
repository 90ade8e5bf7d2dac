// Cuts the text of a column file into rows of cells, and numbers the distinct cell values.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "base/flat_map.hpp"
#include "base/hash.hpp"
#include "text/table.hpp"

namespace seqlab {

// Blank lines are not rows; they show as gaps in `lines`.
struct Cells {
  Buffer<Token> values;     // where each distinct value first stands in the file
  Buffer<uint32_t> codes;   // the number of each cell's value, row after row
  Buffer<uint32_t> widths;  // the cells in each row
  Buffer<uint32_t> lines;   // each row's line, from 1
};

inline bool breaks_cell(char32_t c) { return c <= '\r' && (c == '\t' || c == '\n' || c == '\r'); }

template <class Char>
class CellSplitter {
 public:
  // Lines end in \n. With `tabs_only` a cell may be empty or hold blanks; otherwise any run of tabs and
  // blanks parts two cells.
  static Cells split(std::span<const Char> content, bool tabs_only) {
    CellSplitter splitter(content);
    const Char* const end = content.data() + content.size();
    uint32_t line = 1;
    for (const Char* start = content.data(); start < end; ++line) {
      const Char* stop = splitter.line_end(start);
      splitter.add_row(start, stop, line, tabs_only);
      start = stop + (stop < end);
    }
    return std::move(splitter.cells_);
  }

 private:
  explicit CellSplitter(std::span<const Char> content) : content_(content.data()), end_(content_ + content.size()) {
    const size_t num_lines = std::ranges::count(content, '\n') + 1;
    cells_.widths.reserve(num_lines);
    cells_.lines.reserve(num_lines);
    cells_.codes.reserve(content.size() / 2 + 1);
  }

  static bool is_blank(Char c) { return c == ' ' || c == '\t'; }

  const Char* line_end(const Char* at) const {
    if constexpr (sizeof(Char) > 1) return std::find(at, end_, '\n');
    const void* found = std::memchr(at, '\n', end_ - at);
    return found ? static_cast<const Char*>(found) : end_;
  }

  // Skips up to eight bytes above the blank with no branch, where a loop's end would be mispredicted.
  const Char* past_visible(const Char* at) const {
    constexpr uint64_t kOnes = 0x0101010101010101;
    uint64_t bytes;
    if (sizeof(Char) > 1 || end_ - at < ptrdiff_t{sizeof bytes}) return at;
    std::memcpy(&bytes, at, sizeof bytes);
    return at + std::countr_zero((bytes - '!' * kOnes) & ~bytes & 0x80 * kOnes) / 8;
  }

  void add_row(const Char* at, const Char* end, uint32_t line, bool tabs_only) {
    while (at < end && is_blank(end[-1])) --end;
    if (at == end) return;
    const size_t before = cells_.codes.size();
    while (at < end) {
      while (*at == ' ' || (*at == '\t' && !tabs_only)) ++at;
      const Char* start = at;
      at = std::min(past_visible(at), end);
      while (at < end && *at != '\t' && (*at != ' ' || tabs_only)) ++at;
      const Char* stop = at;
      while (start < stop && stop[-1] == ' ') --stop;
      cells_.codes.push_back(number(start, stop));
      at += at < end;
    }
    cells_.widths.push_back(cells_.codes.size() - before);
    cells_.lines.push_back(line);
  }

  uint32_t number(const Char* start, const Char* stop) {
    const size_t size = stop - start;
    // Most cells are short enough to be their own key, which spares the comparison.
    if (size * sizeof(Char) < sizeof(uint64_t)) {
      uint64_t packed = 1;
      if (stop + sizeof packed <= end_) {  // one load, where a loop's end would be mispredicted
        uint64_t bytes;
        std::memcpy(&bytes, start, sizeof bytes);
        packed <<= 8 * sizeof(Char) * size;
        packed |= bytes & (packed - 1);
      } else {
        for (const Char* at = stop; at-- > start;) packed = packed << (8 * sizeof(Char)) | *at;
      }
      return remember(short_values_, packed * 0x9e3779b97f4a7c15, start, stop);  // odd, so one to one
    }
    wide_.assign(start, stop);
    for (uint64_t key = hash_text({wide_.data(), size});; key = mix(key, 1)) {
      const uint32_t code = remember(long_values_, key, start, stop);
      const Token known = cells_.values[code];
      if (std::equal(start, stop, content_ + known.start, content_ + known.end)) return code;
    }
  }

  uint32_t remember(FlatMap& codes, uint64_t key, const Char* start, const Char* stop) {
    const auto [code, is_new] = codes.insert(key, cells_.values.size());
    if (is_new) cells_.values.push_back({uint32_t(start - content_), uint32_t(stop - content_)});
    return code;
  }

  const Char *content_, *end_;
  Cells cells_;
  FlatMap short_values_, long_values_;
  std::vector<char32_t> wide_;
};

}  // namespace seqlab
