// The most frequent words start as classes. Each further word enters as one more, and the pair that loses least
// is merged. Then words move to the classes that suit them best, and last the classes are merged into a tree.
//
// Two things keep it from work that grows with the square of the classes for each word. The loss of merging two
// classes mostly rises as words enter, so it is brought up to date only when it looks the lowest. And threads
// weigh a batch of words against the same counts, which a few rare words hardly change.
#include "words/brown.hpp"

#include <numeric>

#include "words/class_counts.hpp"
#include "words/neighbour_counts.hpp"
#include "words/pair_losses.hpp"

namespace seqlab {
namespace {

class Clustering {
 public:
  Clustering(const WordStream& stream, size_t num_classes, ThreadPool& pool)
      : stream_(stream),
        pool_(pool),
        rest_(num_classes),
        neighbours_(count_neighbours(stream, {{{1, 1}}, {{-1, 1}}}, pool)),
        counts_(num_classes + 1),
        pairs_(num_classes, counts_.stride()),
        class_of_(stream.words.size() + 1, rest_),
        founders_(num_classes),
        scratch_(pool.size(), {Profile(num_classes + 1), Buffer<float>(counts_.stride())}) {
    const size_t size = stream.tokens.size();
    counts_.add_tokens(rest_, size);
    counts_.add_bigrams(rest_, rest_, size - 1);
    for (size_t word = 0; word < num_classes; ++word) move(founders_[word] = word, word);
  }

  void enter_words() {
    if (stream_.words.size() > rest_) weigh_all_pairs();
    float cheapest = 0;  // no pair looks cheaper
    for_batches(rest_, [&](size_t word, Choice choice) {
      while (choice.loss > cheapest && rest_ > 1) {
        const auto [a, b, looked] = pairs_.cheapest();
        if ((cheapest = looked) >= choice.loss) break;
        counts_.describe(b, scratch_[0].profile);
        const float loss = -counts_.moving_gain(scratch_[0].profile, b, a);
        pairs_.set(a, b, loss);
        if (loss >= choice.loss || loss > pairs_.cheapest().loss) continue;
        // A class that was founded since the batch was weighed may suit the word better.
        if ((choice = choose(word, scratch_[0])).loss <= loss) break;
        found_class(word, a, b);
        return void(cheapest = 0);
      }
      move(word, class_of_[choice.founder]);
    });
  }

  void move_words() {
    for_batches(0, [&](size_t word, Choice choice) {
      const size_t from = class_of_[word];
      if (choice.loss >= 0 || counts_.size_of(from) == stream_.counts[word]) return;
      describe(word, scratch_[0].profile);
      if (counts_.moving_gain(scratch_[0].profile, from, choice.to) <= 0) return;
      counts_.move(scratch_[0].profile, from, class_of_[word] = choice.to);
    });
  }

  BrownClusters build_tree() {
    BrownClusters out{{class_of_.begin(), class_of_.end() - 1}, {}};
    std::vector<uint32_t> left(rest_);
    std::iota(left.begin(), left.end(), 0);
    for (weigh_all_pairs(); left.size() > 1;) {
      const auto [a, b, loss] = pairs_.cheapest();
      out.merges.emplace_back(a, b);
      std::erase(left, b);
      const ClassCounts::Merger merger(counts_, a, b);
      const size_t parts = std::min<size_t>({left.size() / 32 + 1, 4 * pool_.size(), 64});
      pool_.run_in_shares(parts, [&](size_t part, size_t) {
        for (size_t at = left.size() * part / parts; at < left.size() * (part + 1) / parts; ++at) {
          pairs_.change_row(left[at], [&](float* losses) { merger.update(left[at], losses); });
        }
      });
      auto& [profile, losses] = scratch_[0];
      counts_.describe(b, profile);
      counts_.move(profile, b, a);
      counts_.describe(a, profile);
      counts_.merging_losses(profile, losses.data());
      for (size_t other = 0; other < rest_; ++other) pairs_.set(b, other, INFINITY);
      for (uint32_t other : left) pairs_.set(a, other, losses[other]);
    }
    return out;
  }

 private:
  struct alignas(64) Scratch {
    Profile profile;
    Buffer<float> losses;
  };

  // A word's best other class, and the loss of going there from its own, or from a class of its own if it has none.
  struct Choice {
    uint32_t to, founder;
    float loss;
  };

  void describe(size_t word, Profile& out) const {
    out.clear();
    out.size = stream_.counts[word];
    for (size_t side = 0; side < 2; ++side) {
      const NeighbourCounts& near = neighbours_[side];
      for (size_t at = near.starts[word]; at < near.starts[word + 1]; ++at) {
        if (near.words[at] == word) {
          out.with_itself = near.counts[at];
        } else {
          out.add(class_of_[near.words[at]], side ? 0 : near.counts[at], side ? near.counts[at] : 0);
        }
      }
    }
  }

  void move(size_t word, size_t to) {
    describe(word, scratch_[0].profile);
    counts_.move(scratch_[0].profile, std::exchange(class_of_[word], to), to);
  }

  Choice choose(size_t word, Scratch& scratch) const {
    const size_t from = class_of_[word];
    describe(word, scratch.profile);
    counts_.merging_losses(scratch.profile, scratch.losses.data());
    scratch.losses[from] = INFINITY;
    const uint32_t to = place_of_lowest(scratch.losses.data(), rest_);
    const double loss = from == rest_ ? scratch.losses[to]
                        : from == to  ? 0
                                      : -counts_.moving_gain(scratch.profile, from, to);
    return {to, founders_[to], static_cast<float>(loss)};
  }

  // Calls act(word, its choice) for each word from `first` on.
  template <class Act>
  void for_batches(size_t first, Act act) {
    constexpr size_t kAtOnce = 4;
    std::vector<Choice> choices;
    for (; first < stream_.words.size(); first += choices.size()) {
      choices.resize(std::min({first / 64 + 1, size_t{512}, stream_.words.size() - first}));
      pool_.run((choices.size() + kAtOnce - 1) / kAtOnce, [&](size_t part, size_t thread) {
        for (size_t at = part * kAtOnce; at < std::min(choices.size(), (part + 1) * kAtOnce); ++at) {
          choices[at] = choose(first + at, scratch_[thread]);
        }
      });
      for (size_t at = 0; at < choices.size(); ++at) act(first + at, choices[at]);
    }
  }

  void weigh_all_pairs() {
    pool_.run(rest_, [&](size_t a, size_t thread) {
      counts_.describe(a, scratch_[thread].profile);
      pairs_.change_row(a, [&](float* losses) { counts_.merging_losses(scratch_[thread].profile, losses); });
    });
  }

  // Merges b into a, and gives its place to the word.
  void found_class(size_t word, size_t a, size_t b) {
    auto& [profile, losses] = scratch_[0];
    counts_.describe(b, profile);
    counts_.move(profile, b, a);
    std::replace(class_of_.begin(), class_of_.begin() + word, static_cast<uint16_t>(b), static_cast<uint16_t>(a));
    move(founders_[b] = word, b);
    counts_.merging_losses(profile, losses.data());
    for (size_t other = 0; other < rest_; ++other) {
      if (other != b) pairs_.set(a, other, std::min(pairs_.get(a, other), pairs_.get(b, other)));
    }
    for (size_t other = 0; other < rest_; ++other) pairs_.set(b, other, losses[other]);
  }

  const WordStream& stream_;
  ThreadPool& pool_;
  const size_t rest_;  // the last class, of the words that have not entered or are not kept; it is never merged
  const std::vector<NeighbourCounts> neighbours_;  // after each word, and before it
  ClassCounts counts_;
  PairLosses pairs_;
  std::vector<uint16_t> class_of_;
  std::vector<uint32_t> founders_;  // a word of each class, through which it is found after a merge
  std::vector<Scratch> scratch_;
};

}  // namespace

BrownClusters brown(const WordStream& stream, size_t num_classes, size_t passes, ThreadPool& pool) {
  Clustering clustering(stream, num_classes, pool);
  clustering.enter_words();
  for (size_t pass = 0; pass < passes; ++pass) clustering.move_words();
  return clustering.build_tree();
}

}  // namespace seqlab
