// Scores tokens by the built-in features, folded by word: the rows of all the features that a word gives each
// slot of the window are added up once and cached, so a token costs the same however many there are.
#include "base/prefetch.hpp"
#include "features/text_features.hpp"

namespace seqlab {
namespace {

constexpr size_t kCacheBytes = size_t{48} << 20;
constexpr size_t kStretch = 512;  // tokens scored at a time, so that one sentence cannot outgrow the cache

class TextScorer final : public FeatureScorer {
 public:
  TextScorer(const TextFeatures& features, const Weights& weights)
      : features_(features),
        weights_(weights),
        describer_(features.word_rules, features.tables, features.number_mask),
        conjunction_keys_(features),
        floats_per_word_(features.num_slots() * weights.stride()),
        capacity_(kCacheBytes / (floats_per_word_ * sizeof(float) + 64)) {}

  // A document's words are looked up once for both the stages and the scores, unless they might outgrow the cache.
  void begin(DocumentView& document, bool whole) override {
    const size_t size = document.end - document.start;
    document_words_.clear();
    if (whole && size < capacity_ / 2) {
      if (views_.empty() || views_.size() + size > capacity_) reset();
      document_words_.resize(size);
      document_start_ = document.start;
      for (size_t done = 0; done < size; done += kStretch) {
        look_up(document.table->words(), document.start + done, std::min(size - done, kStretch),
                &document_words_[done]);
      }
      std::ranges::transform(document_words_, document.set_folded(), [&](uint32_t word) { return folded_[word]; });
    }
    conjunction_keys_.begin(document);
  }

  std::vector<FeatureHit> feature_hits(const Table& table, size_t start, size_t end) override {
    const int32_t window = features_.window, size = end - start;
    std::vector<FeatureHit> found;
    for (int32_t place = -window; place < size + window; ++place) {
      const bool inside = place >= 0 && place < size;
      if (inside) describer_.describe(table.words()[start + place]);
      for (int32_t t = std::max(0, place - window); t < std::min(size, place + window + 1); ++t) {
        features_.for_each_in_slot(
            inside ? describer_.features() : features_.kOutsideFeatures, place - t + window,
            [&](uint64_t key, const WordFeature& feature) {
              found.push_back({static_cast<uint32_t>(t), feature.source, place - t, key, feature.value});
            });
      }
    }
    read(table, start, end, start, end);
    std::vector<uint64_t> keys(size);
    std::vector<uint32_t> places(size);
    for (uint32_t index = 0; index < features_.conjunctions.size(); ++index) {
      const uint32_t source = features_.word_rules.size() + features_.tables.size() + index;
      for (size_t at = 0, count = conjunction_keys_.write(index, keys.data(), places.data()); at < count; ++at) {
        found.push_back({places[at], source, 0, keys[at], 1});
      }
    }
    return found;
  }

  void score(const Table& table, size_t start, size_t end, float* emissions) override {
    for (size_t first = start; first < end; first += kStretch) {
      score_stretch(table, start, end, first, std::min(end, first + kStretch),
                    emissions + (first - start) * weights_.stride());
    }
  }

 private:
  void read(const Table& table, size_t start, size_t end, size_t first, size_t last) {
    find_words(table.words(), start, end, first, last);
    if (first == start) first_word_ = views_[words_[features_.window]].lower;
    conjunction_keys_.read(table, start, end, first, last, words_.data(), views_.data(), first_word_);
  }

  void score_stretch(const Table& table, size_t start, size_t end, size_t first, size_t last, float* out) {
    const size_t count = last - first, slots = features_.num_slots();
    read(table, start, end, first, last);
    for (uint32_t& word : words_) word *= slots;
    weights_.row_kernels().sum_windows(words_.data(), count, slots, rows_.data(), weights_.stride(), out);

    lookups_.keys.resize(count * features_.conjunctions.size());
    lookups_.rows.resize(lookups_.keys.size());
    size_t size = 0;
    for (size_t index = 0; index < features_.conjunctions.size(); ++index) {
      size += conjunction_keys_.write(index, &lookups_.keys[size], &lookups_.rows[size]);
    }
    lookups_.keys.resize(size);
    lookups_.rows.resize(size);
    weights_.add_to(out, lookups_);
  }

  // Sets words_ to the cache's numbers for the rows [first, last) and the window on either side.
  void find_words(const Column& words, size_t start, size_t end, size_t first, size_t last) {
    const size_t window = features_.window;
    const size_t from = std::max(start + window, first) - window, to = std::min(end, last + window);
    words_.assign(last - first + 2 * window, 0);
    const std::span found(&words_[from + window - first], to - from);
    if (document_words_.empty()) {
      if (views_.empty() || views_.size() > capacity_) reset();
      look_up(words, from, found.size(), found.data());
    } else {
      std::copy_n(&document_words_[from - document_start_], found.size(), found.data());
    }
    for (uint32_t word : found) {
      prefetch_line(&views_[word]);
      prefetch_bytes(&rows_[word * floats_per_word_], std::min<size_t>(floats_per_word_, 128) * sizeof(float));
    }
  }

  void look_up(const Column& words, size_t first, size_t count, uint32_t* out) {
    hashes_.resize(count);
    for (size_t at = 0; at < count; ++at) numbers_.prefetch(hashes_[at] = hash_text(words[first + at]));
    for (size_t at = 0; at < count; ++at) {
      out[at] = numbers_.find(hashes_[at]);
      if (out[at] != FlatMap::kMissing) continue;
      out[at] = views_.size();
      const WordViews views = describer_.describe(words[first + at]);
      fold(describer_.features(), views);
      folded_.push_back(features_.number_mask.is_on() ? hash_folded(words[first + at], scratch_) : views.lower);
      numbers_.insert(hashes_[at], out[at]);
    }
  }

  void fold(const std::vector<WordFeature>& features, const WordViews& views) {
    for (size_t slot = 0; slot < features_.num_slots(); ++slot) {
      features_.for_each_in_slot(features, slot, [&](uint64_t key, const WordFeature& feature) {
        lookups_.add(key, slot);
        if (features_.has_values) lookups_.values.push_back(feature.value);
      });
    }
    // Once the cache has proved to be in use it gets all its room, and is never copied. Only pages in use take memory.
    if (views_.size() == 256) rows_.reserve((capacity_ + 2 * kStretch) * floats_per_word_);
    rows_.resize(rows_.size() + floats_per_word_, 0.0f);
    weights_.add_to(&rows_[rows_.size() - floats_per_word_], lookups_);
    views_.push_back(views);
  }

  // Frequent words come back within a few sentences, so starting afresh costs less than tracking their use.
  void reset() {
    numbers_.clear();
    views_.clear();
    folded_.assign(1, 0);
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
  Buffer<uint64_t> folded_;  // as DocumentView::folded
  Buffer<float> rows_;       // [word][slot][stride]

  uint64_t first_word_ = 0;
  Buffer<uint64_t> hashes_;
  Buffer<uint32_t> words_, document_words_;
  size_t document_start_ = 0;
  std::u32string scratch_;
  Lookups lookups_;
};

}  // namespace

std::unique_ptr<FeatureScorer> TextFeatures::scorer(const Weights& weights) const {
  return std::make_unique<TextScorer>(*this, weights);
}

}  // namespace seqlab
