#include "words/word_stream.hpp"

#include "base/errors.hpp"
#include "text/folding.hpp"

namespace seqlab {
namespace {

void split_at_blanks(Table& table) {
  const Text& text = table.words().text;
  Buffer<Token>& tokens = table.words().tokens;
  tokens.clear();
  table.sentence_ends.clear();
  for (uint32_t start = !text.empty() && text[0] == U'\ufeff', end = start; end <= text.size(); ++end) {
    const char32_t character = end < text.size() ? text[end] : U'\n';
    if (character != U' ' && character - U'\t' > 4) continue;
    if (end > start) tokens.push_back({start, end});
    start = end + 1;
    const size_t in_sentence = tokens.size() - table.sentence_start(table.sentence_ends.size());
    if (in_sentence > 0 && (character == U'\n' || in_sentence == kMaxSentenceTokens)) {
      table.sentence_ends.push_back(tokens.size());
    }
  }
}

}  // namespace

WordStreamBuilder::Counted WordStreamBuilder::count(const Piece& piece, Scratch& scratch) const {
  static const FlatMap kNoContexts;
  Table& table = scratch.table;
  const Column& words = table.words();
  table.words().text.clear();
  piece.append_to(table.words().text);
  tokenizer_ ? tokenizer_->split(table, kNoContexts, scratch.normalizer) : split_at_blanks(table);

  Counted out{{}, Buffer<uint32_t>(table.num_tokens()), table.sentence_ends, {}};
  FlatMap numbers(table.num_tokens() / 16);
  uint32_t run = 0;
  for (size_t sentence = 0, row = 0; sentence < table.sentence_ends.size(); ++sentence) {
    if (sentence % kRunSentences == 0) {
      // Named by its text, so that copies of it count once.
      const size_t last = table.sentence_ends[std::min(sentence + kRunSentences, table.sentence_ends.size()) - 1] - 1;
      run = hash_text({words[row].data(), words[last].data() + words[last].size()}) >> 33;
    }
    for (; row < table.sentence_ends[sentence]; ++row) {
      const auto [number, is_new] = numbers.intern(hash_text(words[row]));
      if (is_new) {
        std::u32string text(words[row]);
        if (tokenizer_) fold_case(words[row], text);
        const uint64_t key = hash_text(text);
        out.words.push_back({std::move(text), key, 0, {}, {}});
        out.words.back().by_document.see(piece.document);
      }
      ++out.words[number].count;
      out.words[number].by_run.see(run);
      out.tokens[row] = number;
    }
  }
  return out;
}

void WordStreamBuilder::add(std::span<const Piece> pieces, ThreadPool& pool) {
  const size_t first = pieces_.size();
  pieces_.resize(first + pieces.size());
  scratch_.resize(std::max(scratch_.size(), pool.size()));
  pool.run(pieces.size(), [&](size_t at, size_t thread) { pieces_[first + at] = count(pieces[at], scratch_[thread]); });

  for (Counted& piece : std::span(pieces_).subspan(first)) {
    if ((num_tokens_ += piece.tokens.size()) > INT32_MAX)
      throw DataError("the text is past the limit of 2 billion words");
    piece.numbers.reserve(piece.words.size());
    for (size_t at = 0; at < piece.words.size(); ++at) {
      numbers_.prefetch(piece.words[std::min(at + 16, piece.words.size() - 1)].key);
      Word& word = piece.words[at];
      const auto [number, is_new] = numbers_.intern(word.key);
      piece.numbers.push_back(number);
      if (is_new) {
        words_.push_back(std::move(word));
      } else {
        words_[number].add(word);
      }
    }
    piece.words = std::vector<Word>();
  }
}

std::vector<std::pair<uint32_t, uint32_t>> WordStreamBuilder::mask_rare_numbers(Grouping grouping) {
  std::vector<std::pair<uint32_t, uint32_t>> masked;
  const NumberMask mask(true);
  std::u32string text;
  for (uint32_t number = 0, size = words_.size(); number < size; ++number) {
    if (words_[number].is_public(grouping)) continue;
    mask.apply(text = words_[number].text);
    if (text == words_[number].text) continue;
    const auto [stand_in, is_new] = numbers_.intern(hash_text(text));
    if (is_new) words_.push_back({text, hash_text(text), 0, {}, {}});
    words_[stand_in].add(words_[number]);
    words_[number].count = 0;
    masked.emplace_back(number, stand_in);
  }
  return masked;
}

WordStream WordStreamBuilder::finish(uint32_t min_count, Grouping grouping, ThreadPool& pool) {
  const std::vector<std::pair<uint32_t, uint32_t>> masked = mask_rare_numbers(grouping);
  WordStream out;
  std::vector<uint64_t> order;  // a count, turned round, above a word's number
  for (uint32_t number = 0; number < words_.size(); ++number) {
    const Word& word = words_[number];
    if (word.count < min_count) continue;
    if (word.is_public(grouping)) {
      order.push_back(uint64_t{~word.count} << 32 | number);
    } else {
      ++out.num_private;
    }
  }
  std::ranges::sort(order);
  std::vector<uint32_t> ranks(words_.size(), order.size());
  for (uint32_t number : order) {
    ranks[number] = out.words.size();
    out.words.push_back(std::move(words_[number].text));
    out.counts.push_back(words_[number].count);
  }
  for (const auto& [number, stand_in] : masked) ranks[number] = ranks[stand_in];

  std::vector<size_t> starts{0};
  for (const Counted& piece : pieces_) {
    for (uint32_t end : piece.sentence_ends) out.sentence_ends.push_back(starts.back() + end);
    starts.push_back(starts.back() + piece.tokens.size());
  }
  out.tokens.resize(num_tokens_);
  pool.run(pieces_.size(), [&](size_t at, size_t) {
    Counted piece = std::move(pieces_[at]);
    for (uint32_t& number : piece.numbers) number = ranks[number];
    std::ranges::transform(piece.tokens, out.tokens.data() + starts[at],
                           [&](uint32_t own) { return piece.numbers[own]; });
  });
  *this = WordStreamBuilder(tokenizer_);
  return out;
}

}  // namespace seqlab
