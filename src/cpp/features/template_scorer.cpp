// Scores tokens by template features, folded by pattern. Lines such as %x[-1,1]/%x[0,1] and %x[0,1]/%x[1,1]
// read the same cells from different tokens, so one look-up of those cells finds the cached rows of them all.
#include <map>

#include "features/template_features.hpp"

namespace seqlab {
namespace {

constexpr int64_t kReach = TemplateFeatures::kReach;
constexpr size_t kCacheFloats = size_t{12} << 20;
constexpr int64_t kStretch = 256;  // tokens scored at a time, so that one sentence cannot outgrow the cache

// Lines that differ only in their text and by a shift. Their anchor is the place of their first cell.
struct Pattern {
  using Cells = std::vector<std::pair<int64_t, uint32_t>>;
  struct Slot {
    int64_t anchor;  // counted from the token that is scored
    std::vector<const TemplateLine*> lines;
  };

  Cells cells;              // each one's place counted from the anchor, and its column
  std::vector<Slot> slots;  // by rising anchor
};

std::vector<Pattern> patterns_of(const std::vector<TemplateLine>& lines) {
  std::map<Pattern::Cells, std::map<int64_t, std::vector<const TemplateLine*>>> grouped;
  for (const TemplateLine& line : lines) {
    const int64_t anchor = line.cells.empty() ? 0 : line.cells.front().offset;
    Pattern::Cells cells;
    for (const TemplateLine::Cell& cell : line.cells) cells.emplace_back(cell.offset - anchor, cell.column);
    grouped[cells][anchor].push_back(&line);
  }
  std::vector<Pattern> patterns;
  for (const auto& [cells, slots] : grouped) {
    patterns.push_back({cells, {}});
    for (const auto& [anchor, members] : slots) patterns.back().slots.push_back({anchor, members});
  }
  return patterns;
}

class TemplateScorer final : public FeatureScorer {
 public:
  TemplateScorer(const TemplateFeatures& features, const Weights& weights)
      : features_(features),
        weights_(weights),
        patterns_(patterns_of(features.token_lines)),
        keys_(features),
        cell_hashes_(features.width()) {
    for (const Pattern& pattern : patterns_) num_slots_ += pattern.slots.size();
    rows_.reserve(kCacheFloats);  // only the pages in use take memory
  }

  void score(const Table& table, size_t start, size_t end, float* emissions) override {
    features_.check(table);
    const int64_t size = end - start;
    bool keys_are_read = false;
    for (int64_t first = 0; first < size; first += kStretch) {
      const int64_t count = std::min(kStretch, size - first);
      make_room(count);
      hash_cells(table, start, size, first, count);
      hash_patterns(count);
      find_rows(first, count, [&] {
        if (!std::exchange(keys_are_read, true)) keys_.read(table, start, end);
      });
      weights_.row_kernels().sum_lists(token_rows_.view(), 0, count, rows_.data(), weights_.stride(),
                                       emissions + first * weights_.stride());
    }
  }

  std::vector<FeatureHit> feature_hits(const Table& table, size_t start, size_t end) override {
    keys_.read(table, start, end);
    std::vector<FeatureHit> found;
    for (uint32_t t = 0; t < end - start; ++t) {
      for (uint32_t source = 0; source < features_.token_lines.size(); ++source) {
        found.push_back({t, source, 0, keys_.key(features_.token_lines[source], t), 1});
      }
    }
    return found;
  }

  void add_transition_features(const Table& table, size_t start, size_t end, float* transitions) override {
    keys_.read(table, start, end);
    for (const TemplateLine& line : features_.transition_feature_lines) {
      for (size_t t = 1; t < end - start; ++t) lookups_.add(keys_.key(line, t), t - 1);
      weights_.add_transition_features_to(transitions, lookups_);
    }
  }

 private:
  // Frequent cells come back within a few sentences, so starting afresh costs less than tracking their use.
  void make_room(int64_t count) {
    if (rows_.size() + (count + 2 * kReach) * num_slots_ * weights_.stride() <= kCacheFloats) return;
    first_rows_.clear();
    rows_.clear();
  }

  // Those of the tokens [first, first + count) of the sentence, and of the places within reach of them.
  void hash_cells(const Table& table, size_t start, int64_t size, int64_t first, int64_t count) {
    for (uint32_t column : features_.columns) {
      const Column& cells = table.columns[column];
      cell_hashes_[column].resize(count + 2 * kReach);
      uint64_t* hash = cell_hashes_[column].data();
      for (int64_t place = first - kReach; place < first + count + kReach; ++place) {
        *hash++ = place < 0 ? place : place >= size ? place - size : hash_text(cells[start + place]);
      }
    }
  }

  static int64_t num_anchors(const Pattern& pattern, int64_t count) {
    return count + pattern.slots.back().anchor - pattern.slots.front().anchor;
  }

  // One hash for each pattern and each place that anchors it for some token.
  void hash_patterns(int64_t count) {
    pattern_hashes_.clear();
    for (size_t index = 0; index < patterns_.size(); ++index) {
      const Pattern& pattern = patterns_[index];
      const int64_t size = num_anchors(pattern, count);
      pattern_hashes_.resize(pattern_hashes_.size() + size, mix(index, 0));
      uint64_t* hashes = &pattern_hashes_[pattern_hashes_.size() - size];
      for (const auto& [place, column] : pattern.cells) {
        const uint64_t* cells = &cell_hashes_[column][kReach + pattern.slots.front().anchor + place];
        for (int64_t at = 0; at < size; ++at) hashes[at] = mix(hashes[at], cells[at]);
      }
    }
    for (uint64_t hash : pattern_hashes_) first_rows_.prefetch(hash);
  }

  // Lists each token's rows in the cache, and folds those that it lacks. `read_keys` readies keys_ for that.
  template <class ReadKeys>
  void find_rows(int64_t first, int64_t count, ReadKeys read_keys) {
    const size_t stride = weights_.stride(), num_slots = num_slots_;
    token_rows_.items.resize(count * num_slots);
    while (token_rows_.size() < static_cast<size_t>(count)) {
      token_rows_.starts.push_back(token_rows_.starts.back() + num_slots);
    }
    const uint64_t* hash = pattern_hashes_.data();
    uint32_t num_rows = rows_.size() / stride, *items = token_rows_.items.data();
    for (const Pattern& pattern : patterns_) {
      const int64_t least = pattern.slots.front().anchor;
      found_.resize(num_anchors(pattern, count));
      for (int64_t at = 0, size = found_.size(); at < size; ++at) {
        const auto [row, is_new] = first_rows_.insert(*hash++, num_rows);
        found_[at] = row;
        if (!is_new) continue;
        read_keys();
        for (const Pattern::Slot& slot : pattern.slots) {
          const int64_t t = first + least + at - slot.anchor;
          for (const TemplateLine* line : slot.lines) lookups_.add(keys_.key(*line, t), num_rows);
          ++num_rows;
        }
      }
      for (uint32_t slot = 0; slot < pattern.slots.size(); ++slot, ++items) {
        const uint32_t* rows = &found_[pattern.slots[slot].anchor - least];
        for (int64_t t = 0; t < count; ++t) items[t * num_slots] = rows[t] + slot;
      }
    }
    rows_.resize(num_rows * stride, 0.0f);
    weights_.add_to(rows_.data(), lookups_);
  }

  const TemplateFeatures& features_;
  const Weights& weights_;
  const std::vector<Pattern> patterns_;
  size_t num_slots_ = 0;
  TemplateKeys keys_;

  FlatMap first_rows_;  // the cache: from the hash of a pattern and its cells to the row of its first slot
  Buffer<float> rows_;  // [row][stride]

  std::vector<Buffer<uint64_t>> cell_hashes_;  // [column][kReach + token]
  Buffer<uint64_t> pattern_hashes_;
  Buffer<uint32_t> found_;
  Lists token_rows_;
  Lookups lookups_;
};

}  // namespace

std::unique_ptr<FeatureScorer> TemplateFeatures::scorer(const Weights& weights) const {
  return std::make_unique<TemplateScorer>(*this, weights);
}

}  // namespace seqlab
