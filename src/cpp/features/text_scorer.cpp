// Scores tokens by the built-in features, folded by word: the rows of all the features that a word gives each
// slot of the window are added up once and cached, so a token costs the same however many there are.
#include <numeric>

#include "features/text_features.hpp"

namespace seqlab {
namespace {

constexpr size_t kCacheBytes = size_t{96} << 20;
constexpr size_t kStretch = 512;  // tokens scored at a time, so that one sentence cannot outgrow the cache

class TextScorer final : public Scorer {
 public:
  TextScorer(const TextFeatures& features, const Weights& weights)
      : features_(features),
        weights_(weights),
        describer_(features.word_rules, features.mask_numbers),
        conjunction_keys_(features),
        floats_per_word_(features.num_slots() * weights.stride()),
        capacity_(kCacheBytes / (floats_per_word_ * sizeof(float) + 64)) {}

  void score(const Table& table, size_t start, size_t end, float* emissions) override {
    for (size_t first = start; first < end; first += kStretch) {
      score_stretch(table, start, end, first, std::min(end, first + kStretch),
                    emissions + (first - start) * weights_.stride());
    }
  }

 private:
  void score_stretch(const Table& table, size_t start, size_t end, size_t first, size_t last, float* out) {
    const size_t window = features_.window, count = last - first, slots = features_.num_slots();
    find_words(table.words(), start, end, first, last);
    if (first == start) first_word_ = views_[words_[window]].lower;

    conjunction_keys_.read(table, start, end, first, last, words_.data(), views_.data(), first_word_);
    for (uint32_t& word : words_) word *= slots;
    weights_.row_kernels().sum_windows(words_.data(), count, slots, rows_.data(), weights_.stride(), out);

    lookups_.keys.resize(count * features_.conjunctions.size());
    lookups_.rows.resize(lookups_.keys.size());
    for (size_t index = 0; index < features_.conjunctions.size(); ++index) {
      std::iota(&lookups_.rows[index * count], &lookups_.rows[index * count] + count, 0);
    }
    conjunction_keys_.write(lookups_.keys.data());
    weights_.add_to(out, lookups_);
  }

  // Sets words_ to the cache's numbers for the rows [first, last) and the window on either side.
  void find_words(const Column& words, size_t start, size_t end, size_t first, size_t last) {
    if (views_.empty() || views_.size() > capacity_) reset();
    const size_t window = features_.window;
    const size_t from = std::max(start + window, first) - window, to = std::min(end, last + window);
    hashes_.resize(to - from);
    for (size_t row = from; row < to; ++row) {
      hashes_[row - from] = hash_text(words[row]);
      numbers_.prefetch(hashes_[row - from]);
    }
    words_.assign(last - first + 2 * window, 0);
    for (size_t row = from; row < to; ++row) {
      uint32_t word = numbers_.find(hashes_[row - from]);
      if (word == FlatMap::kMissing) {
        word = views_.size();
        const WordViews views = describer_.describe(words[row]);
        fold(describer_.features(), views);
        numbers_.insert(hashes_[row - from], word);
      }
      words_[row + window - first] = word;
      __builtin_prefetch(&views_[word]);
      for (size_t at = 0; at < std::min<size_t>(floats_per_word_, 128); at += 16) {
        __builtin_prefetch(&rows_[word * floats_per_word_ + at]);
      }
    }
  }

  void fold(const std::vector<WordFeature>& features, const WordViews& views) {
    for (size_t slot = 0; slot < features_.num_slots(); ++slot) {
      features_.for_each_in_slot(features, slot, [&](uint64_t key, bool) { lookups_.add(key, slot); });
    }
    rows_.resize(rows_.size() + floats_per_word_, 0.0f);
    weights_.add_to(&rows_[rows_.size() - floats_per_word_], lookups_);
    views_.push_back(views);
  }

  // Frequent words come back within a few sentences, so starting afresh costs less than tracking their use.
  void reset() {
    numbers_.clear();
    views_.clear();
    rows_.clear();
    fold(features_.kOutsideFeatures, features_.kOutsideViews);
  }

  const TextFeatures& features_;
  const Weights& weights_;
  WordDescriber describer_;
  ConjunctionKeys conjunction_keys_;
  const size_t floats_per_word_, capacity_;

  FlatMap numbers_;  // the cache: word 0 stands for the places beyond a sentence's ends
  Buffer<WordViews> views_;
  Buffer<float> rows_;  // [word][slot][stride]

  uint64_t first_word_ = 0;
  Buffer<uint64_t> hashes_;
  Buffer<uint32_t> words_;
  Lookups lookups_;
};

}  // namespace

std::unique_ptr<Scorer> TextFeatures::scorer(const Weights& weights) const {
  return std::make_unique<TextScorer>(*this, weights);
}

}  // namespace seqlab
