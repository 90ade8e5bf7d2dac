// Plain text as a stream of word numbers, which is all that word representations are made from.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/thread_pool.hpp"
#include "text/group_counter.hpp"
#include "text/tokenizer.hpp"

namespace seqlab {

struct WordStream {
  std::vector<std::u32string> words;  // those that are kept, by falling count
  std::vector<uint32_t> counts;
  Buffer<uint32_t> tokens;  // words.size() stands for every word that is not kept
  std::vector<uint32_t> sentence_ends;
  size_t num_private = 0;  // words that are frequent enough, but that the privacy rule dropped
};

// What counts as a group under the privacy rule.
enum class Grouping { none, documents, runs };

class WordStreamBuilder {
 public:
  static constexpr size_t kRunSentences = 100;

  // Some or all of a document, cut between lines.
  struct Piece {
    std::function<void(Text&)> append_to;
    uint32_t document;
  };

  // With no tokeniser, words are parted by ASCII white space and keep their case, and lines are sentences.
  explicit WordStreamBuilder(std::optional<Tokenizer> tokenizer) : tokenizer_(tokenizer) {}

  void add(std::span<const Piece> pieces, ThreadPool& pool);
  WordStream finish(uint32_t min_count, Grouping grouping, ThreadPool& pool);

 private:
  struct Word {
    std::u32string text;
    uint64_t key;
    uint32_t count;
    GroupCounter by_document, by_run;

    void add(const Word& other) { count += other.count, by_document.see(other.by_document), by_run.see(other.by_run); }
    bool is_public(Grouping grouping) const {
      return grouping == Grouping::none || (grouping == Grouping::runs ? by_run : by_document).is_public();
    }
  };

  // A piece, with numbers of its own for its words.
  struct Counted {
    std::vector<Word> words;
    Buffer<uint32_t> tokens;
    std::vector<uint32_t> sentence_ends;
    std::vector<uint32_t> numbers;  // of its words among all
  };

  struct alignas(64) Scratch {
    Table table;
    Normalizer normalizer;
    std::u32string folded;
  };

  Counted count(const Piece& piece, Scratch& scratch) const;

  // Counts each long number that the privacy rule would drop as a row of zeros. Returns the numbers of both words.
  std::vector<std::pair<uint32_t, uint32_t>> mask_rare_numbers(Grouping grouping);

  std::optional<Tokenizer> tokenizer_;
  FlatMap numbers_;
  std::vector<Word> words_;
  std::vector<Counted> pieces_;
  std::vector<Scratch> scratch_;
  size_t num_tokens_ = 0;
};

}  // namespace seqlab
