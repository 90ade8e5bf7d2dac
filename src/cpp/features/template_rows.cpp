#include "features/template_rows.hpp"

#include <charconv>

namespace seqlab {
namespace {

void append_escaped(std::u32string& out, std::u32string_view text) {
  for (char32_t character : text) {
    if (character == U':' || character == U'\\') out += U'\\';
    out += character;
  }
}

void append_number(std::u32string& out, std::u32string_view before, size_t number) {
  out += before;
  char digits[20];
  const char* end = std::to_chars(digits, std::end(digits), number).ptr;
  for (const char* digit = digits; digit < end; ++digit) out += *digit;
}

}  // namespace

std::u32string crfsuite_rows(const TemplateFeatures& features, const Table& table, size_t first, size_t last) {
  features.check(table);
  std::u32string out;
  for (size_t sentence = first; sentence < last; ++sentence) {
    const int64_t start = table.sentence_start(sentence), size = table.sentence_ends[sentence] - start;
    const auto append_cell = [&](const Column& column, int64_t place) {
      if (place < 0 || place >= size) return append_escaped(out, boundary_cell(place, size));
      const std::u32string_view cell = column[start + place];
      if (std::ranges::any_of(cell, [](char32_t c) { return c == U'\t' || c == U'\n' || c == U'\r'; })) {
        throw DataError("sentence " + std::to_string(sentence) + ", token " + std::to_string(place) +
                        " holds a tab or a line break, which CRFsuite's files cannot");
      }
      append_escaped(out, cell);
    };
    for (int64_t t = 0; t < size; ++t) {
      append_cell(table.columns.back(), t);
      for (const TemplateLine& line : features.token_lines) {
        out += U'\t';
        append_escaped(out, line.head);
        for (const TemplateLine::Cell& cell : line.cells) {
          append_cell(table.columns[cell.column], t + cell.offset);
          append_escaped(out, cell.tail);
        }
      }
      out += U'\n';
    }
    out += U'\n';
  }
  return out;
}

SvmHmmRows::SvmHmmRows(const TemplateFeatures& features, const Table& training, ThreadPool& pool)
    : features_(features) {
  const std::vector<uint32_t> groups(training.num_tokens(), GroupCounter::kPublic);
  numbers_ = std::move(features.dataset(training, groups, pool).features.numbers);
}

std::u32string SvmHmmRows::rows(const Table& table, size_t first, size_t last) const {
  TemplateKeys keys(features_);
  std::vector<uint32_t> numbers;
  std::u32string out;
  for (size_t sentence = first; sentence < last; ++sentence) {
    const size_t start = table.sentence_start(sentence), end = table.sentence_ends[sentence];
    keys.read(table, start, end);
    for (size_t row = start; row < end; ++row) {
      numbers.clear();
      for (const TemplateLine& line : features_.token_lines) {
        numbers.push_back(numbers_.find(keys.key(line, row - start)));
      }
      std::erase(numbers, FlatMap::kMissing);
      std::ranges::sort(numbers);
      out += table.columns.back()[row];
      append_number(out, U" qid:", sentence + 1);
      // The numbers must rise strictly, so an attribute that two lines give stands once, with the value 2.
      for (auto run = numbers.begin(); run != numbers.end();) {
        const auto next = std::upper_bound(run, numbers.end(), *run);
        append_number(out, U" ", size_t{*run} + 1);
        append_number(out, U":", next - run);
        run = next;
      }
      out += U'\n';
    }
  }
  return out;
}

}  // namespace seqlab
