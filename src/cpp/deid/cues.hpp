// The words that tell an identifier from what only looks like one. seqlab.deid.cues has the lists and their meanings.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "base/flat_map.hpp"
#include "base/hash.hpp"

namespace seqlab {

// A word may be in several lists.
enum class Cue {
  ordinary,
  grammar,
  pronoun,
  modal,
  base_verb,
  verb_of_person,
  particle,
  title,
  relation,
  before_person,
  article,
  eponym,
  named_thing,
  honorific,
  unit,
  measure,
  top_score,
  link,
  before_date,
  in_date,
  phone,
  social_security,
  health_plan,
  health_service,
  before_number,
  version,
  domain,
  years,
  years_old,
  sex,
  age,
  after_age,
  opens_age,
  ninety,
  hundred,
  small_number,
};

inline constexpr std::array kCueNames = {
    "ordinary",      "grammar",   "pronoun",   "modal",           "base_verb",   "verb_of_person",
    "particle",      "title",     "relation",  "before_person",   "article",     "eponym",
    "named_thing",   "honorific", "unit",      "measure",         "top_score",   "link",
    "before_date",   "in_date",   "phone",     "social_security", "health_plan", "health_service",
    "before_number", "version",   "domain",    "years",           "years_old",   "sex",
    "age",           "after_age", "opens_age", "ninety",          "hundred",     "small_number"};

// Words are given and asked for as Spelling writes them.
class Cues {
 public:
  void add(std::u32string_view word, Cue cue) {
    entry(word).cues |= uint64_t{1} << static_cast<int>(cue);
    if (cue == Cue::honorific) honorifics_.emplace_back(word);
  }
  void add_month(std::u32string_view word, uint32_t number) { entry(word).month = number; }

  bool has(std::u32string_view word, Cue cue) const { return find(word).cues >> static_cast<int>(cue) & 1; }

  // From 1, or 0 if the word is no month.
  uint32_t month(std::u32string_view word) const { return find(word).month; }

  const std::vector<std::u32string>& honorifics() const { return honorifics_; }

 private:
  struct Entry {
    uint64_t cues = 0;
    uint32_t month = 0;
  };

  Entry& entry(std::u32string_view word) {
    const auto [number, is_new] = numbers_.intern(hash_text(word));
    return is_new ? entries_.emplace_back() : entries_[number];
  }
  Entry find(std::u32string_view word) const {
    const uint32_t number = numbers_.find(hash_text(word));
    return number == FlatMap::kMissing ? Entry{} : entries_[number];
  }

  FlatMap numbers_;
  std::vector<Entry> entries_;
  std::vector<std::u32string> honorifics_;
};

}  // namespace seqlab
