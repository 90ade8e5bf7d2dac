// Plain text as a stream of word numbers, which is all that word representations are made from.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/team.hpp"
#include "text/tokenizer.hpp"
#include "text/witness.hpp"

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
  WordStreamBuilder(std::optional<Tokenizer> tokenizer, bool mask_numbers)
      : tokenizer_(tokenizer), mask_numbers_(mask_numbers) {}

  void add(std::span<const Piece> pieces, Team& team);
  WordStream finish(uint32_t min_count, Grouping grouping, Team& team);

 private:
  struct Word {
    std::u32string text;
    uint64_t key;
    uint32_t count;
    Witness by_document, by_run;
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
    std::u32string folded;
  };

  Counted count(const Piece& piece, Scratch& scratch) const;

  std::optional<Tokenizer> tokenizer_;
  bool mask_numbers_;
  FlatMap numbers_;
  std::vector<Word> words_;
  std::vector<Counted> pieces_;
  std::vector<Scratch> scratch_;
  size_t num_tokens_ = 0;
};

}  // namespace seqlab
