#include "features/text_features.hpp"

#include <bit>
#include <numeric>

#include "text/unicode.hpp"

namespace seqlab {
namespace {

enum Gap : uint64_t { kGlued, kBlank, kLineBreak };

inline Gap gap_before(const Column& words, size_t row) {
  if (row == 0 || row == words.tokens.size()) return kLineBreak;
  const size_t from = words.tokens[row - 1].end, size = words.tokens[row].start - from;
  // Nearly all gaps are empty or one blank, and telling those two apart needs no branch.
  const size_t blanks = words.text.data()[std::min(from, words.text.size() - 1)] == ' ';
  return size <= blanks ? static_cast<Gap>(size) : words.breaks_line_before(row) ? kLineBreak : kBlank;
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

TextFeatures::TextFeatures(std::vector<WordRule> rules, WordTables given_tables, std::vector<Conjunction> readings,
                           std::vector<std::shared_ptr<const Stage>> given_stages, const NumberMask& mask)
    : word_rules(std::move(rules)),
      tables(std::move(given_tables)),
      conjunctions(std::move(readings)),
      stages(std::move(given_stages)),
      number_mask(mask) {
  for (const auto& table : tables) window = std::max<size_t>(window, table->reach), has_values |= table->has_values();
  for (const WordRule& rule : word_rules) window = std::max<size_t>(window, rule.reach);
  for (const Conjunction& conjunction : conjunctions) {
    uint64_t& name = conjunction_names.emplace_back(conjunction.size());
    for (const auto [view, offset] : conjunction) {
      name = mix(mix(name, static_cast<uint64_t>(view)), offset);
      window = std::max<size_t>(window, std::abs(int64_t{offset}));
      reads_spacing |= view == View::spacing;
      if (view >= View::mark) {
        const Mark mark{static_cast<uint32_t>(view) - static_cast<uint32_t>(View::mark)};
        if (mark >= kNumMarks) throw ModelError("a feature reads a stage that does not exist");
        if (!std::ranges::count(marks, mark)) marks.push_back(mark);
      }
      if (view < View::column || view >= View::mark) continue;
      num_columns = std::max(num_columns, static_cast<size_t>(view) - static_cast<size_t>(View::column) + 1);
    }
  }
  if (window > kMaxWindow || num_columns > kMaxColumns) {
    throw ModelError("features may reach at most 8 tokens to each side and read at most 64 further columns");
  }
}

size_t ConjunctionKeys::slot_of(View view) const {
  if (view < View::mark) return static_cast<size_t>(view);
  const Mark mark{static_cast<uint32_t>(view) - static_cast<uint32_t>(View::mark)};
  return static_cast<size_t>(View::column) + features_.num_columns +
         (std::ranges::find(features_.marks, mark) - features_.marks.begin());
}

void ConjunctionKeys::begin(DocumentView& document) {
  first_marked_ = document.start;
  for (const auto& stage : features_.stages) stage->mark(document, marks_);
}

void ConjunctionKeys::read(const Table& table, size_t start, size_t end, size_t first, size_t last,
                           const uint32_t* words, const WordViews* views, uint64_t first_word) {
  const size_t window = features_.window;
  count_ = last - first;
  width_ = count_ + 2 * window;
  values_.assign((static_cast<size_t>(View::column) + features_.num_columns + features_.marks.size()) * width_, 0);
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
  present_ = 0;
  for (Mark mark : features_.marks) {
    if (marks_[mark].empty()) continue;
    const uint64_t* given = &marks_[mark][from - first_marked_];
    if (!std::reduce(given, given + (to - from), uint64_t{0}, std::bit_or{})) continue;
    present_ |= 1 << mark;
    std::copy_n(given, to - from, values(view_of(mark)) + place(from));
  }
  for (size_t column = 0; column < features_.num_columns; ++column) {
    uint64_t* cells = values(View::column) + column * width_;
    for (size_t row = from; row < to; ++row) {
      // Raw text has no further columns. Training has seen each sentence with empty cells too.
      cell_ = column + 1 < table.columns.size() ? table.columns[column + 1][row] : U"";
      features_.number_mask.apply(cell_);
      cells[place(row)] = hash_text(cell_);
    }
  }
}

size_t ConjunctionKeys::write(size_t index, uint64_t* keys, uint32_t* places) const {
  const Conjunction& conjunction = features_.conjunctions[index];
  const auto read = [&](Reading reading) {
    return &values_[slot_of(reading.view) * width_ + features_.window + reading.offset];
  };
  const size_t count = count_;
  // What is read is a hash already, so it needs no more mixing than will keep its place apart.
  const auto extended = [](uint64_t key, uint64_t hash) { return std::rotl(key, 23) ^ hash; };
  if (conjunction.empty() || !is_sparse(conjunction[0].view)) {
    std::fill_n(keys, count, features_.conjunction_names[index]);
    std::iota(places, places + count, 0);
    for (const Reading reading : conjunction) std::transform(keys, keys + count, read(reading), keys, extended);
    return count;
  }
  if (!(present_ >> (static_cast<uint32_t>(conjunction[0].view) - static_cast<uint32_t>(View::mark)) & 1)) return 0;
  size_t kept = 0;
  const uint64_t* marks = read(conjunction[0]);
  for (size_t t = 0; t < count; ++t) places[kept] = t, kept += marks[t] != 0;
  std::fill_n(keys, kept, features_.conjunction_names[index]);
  for (const Reading reading : conjunction) {
    for (size_t at = 0; at < kept; ++at) keys[at] = extended(keys[at], read(reading)[places[at]]);
  }
  return kept;
}

}  // namespace seqlab
