#include "features/text_features.hpp"

#include <bit>

#include "text/unicode.hpp"

namespace seqlab {
namespace {

enum Gap : uint64_t { kGlued, kBlank, kLineBreak };

Gap wide_gap(const Column& words, size_t from, size_t to) {
  for (size_t at = from; at < to; ++at) {
    if (char_kind(words.text[at]) == CharKind::newline) return kLineBreak;
  }
  return kBlank;
}

inline Gap gap_before(const Column& words, size_t row) {
  if (row == 0 || row == words.tokens.size()) return kLineBreak;
  const size_t from = words.tokens[row - 1].end, size = words.tokens[row].start - from;
  // Nearly all gaps are empty or one blank, and telling those two apart needs no branch.
  const size_t blanks = words.text.data()[std::min(from, words.text.size() - 1)] == ' ';
  return size <= blanks ? static_cast<Gap>(size) : wide_gap(words, from, from + size);
}

// Tokens that came without their text are taken to have been spaced as in print.
Gap usual_gap(const Column& words, size_t start, size_t end, size_t row) {
  if (row == start || row == end) return kBlank;
  const auto is_among = [](std::u32string_view word, std::u32string_view marks) {
    return word.size() == 1 && word[0] < U'a' && marks.find(word[0]) != marks.npos;
  };
  return is_among(words[row - 1], U"([-/") || is_among(words[row], U".,;:?!)]%-/'") ? kGlued : kBlank;
}

}  // namespace

TextFeatures::TextFeatures(std::vector<WordRule> rules, std::vector<Conjunction> readings, bool mask)
    : word_rules(std::move(rules)), conjunctions(std::move(readings)), mask_numbers(mask) {
  for (const WordRule& rule : word_rules) window = std::max<size_t>(window, rule.reach);
  for (const Conjunction& conjunction : conjunctions) {
    uint64_t& name = conjunction_names.emplace_back(conjunction.size());
    for (const auto [view, offset] : conjunction) {
      name = mix(mix(name, static_cast<uint64_t>(view)), offset);
      window = std::max<size_t>(window, std::abs(int64_t{offset}));
      reads_spacing |= view == View::spacing;
      if (view < View::column) continue;
      num_columns = std::max(num_columns, static_cast<size_t>(view) - static_cast<size_t>(View::column) + 1);
    }
  }
  if (window > kMaxWindow || num_columns > kMaxColumns) {
    throw ModelError("features may reach at most 8 tokens to each side and read at most 64 further columns");
  }
}

void ConjunctionKeys::read(const Table& table, size_t start, size_t end, size_t first, size_t last,
                           const uint32_t* words, const WordViews* views, uint64_t first_word) {
  const size_t window = features_.window;
  count_ = last - first;
  width_ = count_ + 2 * window;
  values_.assign((static_cast<size_t>(View::column) + features_.num_columns) * width_, 0);
  uint64_t *lower = values(View::lower), *suffix = values(View::suffix), *shape = values(View::short_shape);
  for (size_t at = 0, width = width_; at < width; ++at) {
    const WordViews word = views[words[at]];
    lower[at] = word.lower;
    suffix[at] = word.suffix;
    shape[at] = word.short_shape;
  }
  std::fill_n(values(View::first_word), width_, first_word);

  const size_t from = std::max(start + window, first) - window, to = std::min(end, last + window);
  const auto place = [&](size_t row) { return row + window - first; };
  if (features_.reads_spacing && !table.words().text.empty()) {
    const auto gap = [&](size_t row) {
      return table.spaced ? gap_before(table.words(), row) : usual_gap(table.words(), start, end, row);
    };
    uint64_t* spacing = values(View::spacing);
    Gap before = gap(from);
    for (size_t row = from; row < to; ++row) {
      const Gap after = gap(row + 1);
      spacing[place(row)] = mix(before, after);
      before = after;
    }
  }
  for (size_t column = 0; column < features_.num_columns; ++column) {
    uint64_t* cells = values(View::column) + column * width_;
    for (size_t row = from; row < to; ++row) {
      // Raw text has no further columns. Training has seen each sentence with empty cells too.
      cell_ = column + 1 < table.columns.size() ? table.columns[column + 1][row] : U"";
      if (features_.mask_numbers) mask_long_numbers(cell_);
      cells[place(row)] = hash_text(cell_);
    }
  }
}

void ConjunctionKeys::write(uint64_t* keys) const {
  const size_t count = count_;
  for (size_t index = 0; index < features_.conjunctions.size(); ++index, keys += count) {
    std::fill_n(keys, count, features_.conjunction_names[index]);
    for (const auto [view, offset] : features_.conjunctions[index]) {
      // What is read is a hash already, so it needs no more mixing than will keep its place apart.
      const uint64_t* read = &values_[static_cast<size_t>(view) * width_ + features_.window + offset];
      for (size_t t = 0; t < count; ++t) keys[t] = std::rotl(keys[t], 23) ^ read[t];
    }
  }
}

}  // namespace seqlab
