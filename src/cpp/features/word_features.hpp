// The features that depend on one word alone.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "features/word_table.hpp"
#include "text/folding.hpp"

namespace seqlab {

// The numbers are part of the keys in saved models.
enum class WordKind : uint8_t {
  word = 1,
  lower = 2,
  prefix = 3,
  suffix = 4,
  ngram = 5,
  shape = 6,
  short_shape = 7,
  length = 8,
  orthography = 9,
};

struct WordRule {
  WordKind kind;
  uint32_t size;   // in characters, for affixes and n-grams
  uint32_t reach;  // the tokens up to this far from the word have the feature too
};

struct WordFeature {
  uint64_t key;
  uint32_t reach;
  bool from_text;       // it could give the word away, so the privacy rule covers it
  uint16_t source = 0;  // a number among the rules and then the tables
  float value = 1;
};

// What features of several words read of each.
struct WordViews {
  uint64_t lower, suffix, short_shape;
};

using WordTables = std::vector<std::shared_ptr<const WordTable>>;

// Serves one thread.
class WordDescriber {
 public:
  WordDescriber(std::vector<WordRule> rules, WordTables tables, const NumberMask& number_mask)
      : rules_(std::move(rules)), tables_(std::move(tables)), number_mask_(number_mask) {}

  WordViews describe(std::u32string_view word);

  // Those of the word described last.
  const std::vector<WordFeature>& features() const { return features_; }

 private:
  void apply(const WordRule& rule);

  std::vector<WordRule> rules_;
  WordTables tables_;
  NumberMask number_mask_;
  std::u32string word_, lower_, shape_, short_shape_;
  std::vector<WordFeature> features_;
};

}  // namespace seqlab
