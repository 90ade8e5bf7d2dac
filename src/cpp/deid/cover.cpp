#include "deid/cover.hpp"

#include <array>

#include "base/flat_map.hpp"
#include "deid/spelling.hpp"
#include "text/folding.hpp"

namespace seqlab {
namespace {

constexpr std::u32string_view kParticles[] = {
    U"and", U"da",  U"de",  U"del", U"den", U"der", U"di", U"do",   U"don", U"dona", U"dos", U"dr",  U"dra", U"el",
    U"la",  U"las", U"los", U"mr",  U"mrs", U"ms",  U"of", U"prof", U"sr",  U"sra",  U"the", U"van", U"von", U"y"};

bool only_spaces(std::u32string_view text) {
  return std::ranges::all_of(text, [](char32_t c) { return char_kind(c) == CharKind::space; });
}

// Lengthens the last stretch instead, if it has this label and only spaces part the two.
void add_joined(std::vector<Stretch>& all, Stretch next, std::u32string_view text) {
  if (!all.empty() && all.back().label == next.label &&
      (next.start <= all.back().end || only_spaces(text.substr(all.back().end, next.start - all.back().end)))) {
    all.back().end = std::max(all.back().end, next.end);
    all.back().confidence = std::max(all.back().confidence, next.confidence);
  } else {
    all.push_back(next);
  }
}

// The values whose other mentions are looked for.
class Values {
 public:
  bool empty() const { return values_.empty(); }

  void add(std::u32string_view value, uint32_t label, Repeat repeat) {
    if (repeat == Repeat::nothing) return;
    spelling_.assign(value);
    const auto& words = spelling_.words();
    if (words.empty()) return;
    if (spelling_.letters().size() > 2 ||
        (words.size() == 2 && char_kind(spelling_.letters()[0]) == CharKind::ideograph)) {
      if (words.size() > 1 || repeat == Repeat::whole) add_words(0, words.size(), label, true);
    }
    for (size_t at = 0; at < words.size(); ++at) {
      const std::u32string_view word = spelling_.of(at, at + 1);
      if (words[at].is_number ? word.size() < kLongNumber : repeat != Repeat::each_word) continue;
      if (!std::ranges::count(kParticles, word)) {
        add_words(at, at + 1, label, word.size() > 2 || words[at].is_lower);  // Li is not "li", nor He "he"
      } else if (at + 1 == words.size() && !words[at].is_lower &&
                 char_kind(value[words[at].end - 1]) == CharKind::lower) {
        add_words(at, at + 1, label, false);  // Minh Do
      }
    }
  }

  // Calls use(first word, word after the last, label) for each mention, by its first word and then by its size.
  template <class Use>
  void for_each_mention(const Spelling& text, Use use) const {
    const auto& words = text.words();
    for (size_t first = 0; first < words.size() && words[first].first + 1 < text.letters().size(); ++first) {
      const uint64_t sizes = sizes_[slot_of(&text.letters()[words[first].first])];
      for (size_t stop = first + 1, count = 0; sizes && stop <= words.size(); ++stop) {
        const std::u32string_view letters = text.of(first, stop);
        count += stop == first + 1 || !words[stop - 1].is_glued;
        const uint64_t from_here = sizes >> bit_of(letters.size());
        if (!from_here || stop - first > kMaxWords || letters.size() > kMaxLetters) break;
        const uint32_t found = from_here & 1 ? numbers_.find(key_of(letters, count)) : FlatMap::kMissing;
        if (found != FlatMap::kMissing && (values_[found].in_any_case || !words[first].is_lower)) {
          use(first, stop, values_[found].label);
        }
      }
    }
  }

 private:
  static constexpr size_t kMaxWords = 32, kMaxLetters = 256;
  static constexpr size_t kTelling = 7;  // from this many letters on it does not matter where a value's words end

  struct Value {
    uint32_t label;
    bool in_any_case;
  };

  static size_t slot_of(const char32_t* letters) { return (letters[0] * 37 + letters[1]) % 512; }
  static size_t bit_of(size_t size) { return std::min<size_t>(size, 63); }
  static uint64_t key_of(std::u32string_view letters, size_t num_words) {
    return mix(hash_text(letters), letters.size() < kTelling ? num_words : 0);
  }

  void add_words(size_t first, size_t stop, uint32_t label, bool in_any_case) {
    const std::u32string_view letters = spelling_.of(first, stop);
    if (letters.size() < 2) return;
    const auto [number, is_new] = numbers_.intern(key_of(letters, stop - first));
    if (is_new) values_.push_back({label, false});
    values_[number].in_any_case |= in_any_case;
    sizes_[slot_of(letters.data())] |= uint64_t{1} << bit_of(letters.size());
  }

  Spelling spelling_;
  FlatMap numbers_{64};
  std::vector<Value> values_;
  std::array<uint64_t, 512> sizes_{};  // by the first two letters: a bit for the size of each value that may begin so
};

// A character belongs to the first stretch that claims it.
class Claims {
 public:
  explicit Claims(size_t size) : owners_(size, kFree) {}

  bool has_all(uint32_t start, uint32_t end) const {
    while (start < end && owners_[start] != kFree) start = stretches_[owners_[start]].end;
    return start >= end;
  }

  void claim(Stretch stretch) {
    for (uint32_t at = stretch.start; at < stretch.end;) {
      if (owners_[at] != kFree) {
        at = stretches_[owners_[at]].end;
        continue;
      }
      Stretch part = stretch;
      for (part.start = at; at < stretch.end && owners_[at] == kFree; ++at) owners_[at] = stretches_.size();
      part.end = at;
      stretches_.push_back(part);
    }
  }

  std::vector<Stretch> in_order() && {
    std::ranges::sort(stretches_, {}, &Stretch::start);
    return std::move(stretches_);
  }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;
  Buffer<uint32_t> owners_;
  std::vector<Stretch> stretches_;
};

}  // namespace

std::span<const std::u32string_view> name_particles() { return kParticles; }

// What is covered is a union of four sets. The first two do not depend on the doubts, and the others only grow.
std::vector<Stretch> cover(std::u32string_view text, Evidence evidence) {
  const auto value_of = [&](Stretch stretch) { return text.substr(stretch.start, stretch.end - stretch.start); };
  Claims claims(text.size());
  Values sure, doubtful;
  std::ranges::stable_sort(evidence.spans, std::greater{}, [](Stretch span) { return span.end - span.start; });
  for (const Stretch span : evidence.spans) {
    claims.claim(span);
    sure.add(value_of(span), span.label, evidence.repeats[span.label]);
  }
  for (const std::u32string& value : evidence.known) sure.add(value, evidence.known_label, Repeat::whole);
  std::vector<Stretch> runs;
  for (const Stretch doubt : evidence.doubts) {
    add_joined(runs, doubt, text);
    if (evidence.repeats[doubt.label] == Repeat::each_word)
      doubtful.add(value_of(doubt), doubt.label, Repeat::each_word);
  }

  Spelling spelling;
  if (!sure.empty() || !doubtful.empty()) spelling.assign(text, true);
  const auto& words = spelling.words();
  std::vector<Stretch> mentions;
  sure.for_each_mention(spelling, [&](size_t first, size_t stop, uint32_t label) {
    const auto is_claimed = [&](const Spelling::Word& word) { return claims.has_all(word.start, word.end); };
    if (std::all_of(&words[first], &words[stop - 1] + 1, is_claimed)) return;
    const Stretch mention{words[first].start, words[stop - 1].end, label, -1};
    evidence.repeats[label] == Repeat::each_word ? add_joined(mentions, mention, text) : mentions.push_back(mention);
  });
  std::ranges::stable_sort(mentions, std::greater{}, [](Stretch span) { return span.end - span.start; });
  for (const Stretch mention : mentions) claims.claim(mention);
  for (const Stretch run : runs) claims.claim({run.start, run.end, run.label, run.confidence, true});
  if (!doubtful.empty()) {
    doubtful.for_each_mention(spelling, [&](size_t first, size_t stop, uint32_t label) {
      claims.claim({words[first].start, words[stop - 1].end, label, -1, true});
    });
  }
  return std::move(claims).in_order();
}

}  // namespace seqlab
