// The built-in features: those of each word in a window, which fold by word, and conjunctions, which do not.
#pragma once

#include "base/hash.hpp"
#include "features/feature_set.hpp"
#include "features/word_features.hpp"

namespace seqlab {

// What a conjunction reads of a token. Further column n, from 0, is View::column + n, and a stage's Mark is View::mark
// + it.
enum class View : uint32_t {
  lower,
  suffix,
  short_shape,
  spacing,     // the white space on either side
  first_word,  // of the sentence
  column,
  mark = column + 64,
};

constexpr View view_of(Mark mark) { return View{static_cast<uint32_t>(View::mark) + mark}; }

struct Reading {
  View view;
  int32_t offset;
};

// Whether most tokens have nothing there.
constexpr bool is_sparse(View view) {
  return view == view_of(kTerm) || view == view_of(kConcept) || view >= view_of(kPattern);
}

// If it first reads a sparse view, tokens with nothing there do not have it.
using Conjunction = std::vector<Reading>;

struct TextFeatures final : FeatureSet {
  static constexpr size_t kMaxWindow = 8, kMaxColumns = 64;

  // Throws ModelError if a setting is out of range.
  TextFeatures(std::vector<WordRule> word_rules, WordTables tables, std::vector<Conjunction> conjunctions,
               std::vector<std::shared_ptr<const Stage>> stages, const NumberMask& number_mask);

  bool reads_documents() const override { return !stages.empty(); }

  Dataset dataset(const Table& corpus, Groups groups, ThreadPool& pool) const override;
  std::unique_ptr<FeatureScorer> scorer(const Weights& weights) const override;

  // A token's window has a slot for each offset; slot `window` is the token itself.
  size_t num_slots() const { return 2 * window + 1; }

  // Calls use(key, feature) for each of a word's features that the given slot has.
  template <class Use>
  void for_each_in_slot(const std::vector<WordFeature>& features, size_t slot, Use use) const {
    const size_t distance = slot > window ? slot - window : window - slot;
    for (const WordFeature& feature : features) {
      if (feature.reach >= distance) use(mix(feature.key, slot - window), feature);
    }
  }

  // The features and views of the places beyond a sentence's ends.
  static inline const std::vector<WordFeature> kOutsideFeatures{{0, kMaxWindow, false}};
  static constexpr WordViews kOutsideViews{};

  std::vector<WordRule> word_rules;
  WordTables tables;
  std::vector<Conjunction> conjunctions;
  std::vector<std::shared_ptr<const Stage>> stages;
  NumberMask number_mask;
  std::vector<uint64_t> conjunction_names;
  size_t window = 0;
  size_t num_columns = 0;
  std::vector<Mark> marks;  // those that are read
  bool reads_spacing = false, has_values = false;
};

// Makes the keys of the conjunctions for a stretch of a sentence. Serves one thread.
class ConjunctionKeys {
 public:
  explicit ConjunctionKeys(const TextFeatures& features) : features_(features) {}

  // Runs the stages. It comes before the document's sentences are read.
  void begin(DocumentView& document);

  // Reads the rows [first, last) of the sentence [start, end). `words` are numbers in `views`, for those rows
  // and the window on either side of them.
  void read(const Table& table, size_t start, size_t end, size_t first, size_t last, const uint32_t* words,
            const WordViews* views, uint64_t first_word);

  // Writes the keys of one conjunction, and their places among the rows read. Returns how many there are.
  size_t write(size_t conjunction, uint64_t* keys, uint32_t* places) const;

 private:
  uint64_t* values(View view) { return &values_[slot_of(view) * width_]; }
  size_t slot_of(View view) const;

  const TextFeatures& features_;
  size_t count_ = 0, width_ = 0;
  Buffer<uint64_t> values_;  // [view][width_]
  std::u32string cell_;
  Marks marks_;
  size_t first_marked_ = 0;
  uint32_t present_ = 0;  // a bit for each Mark that is not all 0 in the rows read
};

}  // namespace seqlab
