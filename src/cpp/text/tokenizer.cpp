#include "text/tokenizer.hpp"

#include "text/joins.hpp"
#include "text/punctuation.hpp"
#include "text/sentences.hpp"
#include "text/token_map.hpp"

namespace seqlab {
namespace {

Gap gap_before(const Column& words, size_t row) { return {words.tokens[row - 1].end, words.tokens[row].start}; }

// The last blank in the later half of the longest sentence that can begin at `start`, or else its end.
size_t forced_end(const Column& words, size_t start) {
  for (size_t row = start + kMaxSentenceTokens; row > start + kMaxSentenceTokens / 2; --row) {
    const Gap gap = gap_before(words, row);
    if (gap.start < gap.end) return row;
  }
  return start + kMaxSentenceTokens;
}

void end_sentence(Table& table, size_t end) {
  std::vector<uint32_t>& ends = table.sentence_ends;
  for (size_t start; end - (start = table.sentence_start(ends.size())) > kMaxSentenceTokens;) {
    ends.push_back(forced_end(table.words(), start));
  }
  ends.push_back(end);
}

}  // namespace

uint64_t break_context(const Column& words, size_t row) {
  return hash_context(Chars(words.text), gap_before(words, row));
}

void Tokenizer::split(Table& table, const FlatMap& no_break_contexts, Normalizer& normalizer) const {
  Column& words = table.words();
  table.given.text.clear();
  Text* const normalized = normalizer.read(Chars(words.text));
  if (normalized) {
    table.given.text.swap(words.text);
    words.text.swap(*normalized);
  }
  const Chars text(words.text);
  TokenMap map(text, rule_, joins_, by_letter_);
  join_at_symbols(text, joins_, map);
  normalizer.for_each_ligature([&](Token letters) { map.glue(letters.start, letters.end); });
  map.write(words.tokens);
  if (normalized) normalizer.to_given(table.given.tokens = words.tokens);

  table.sentence_ends.clear();
  const size_t num_tokens = words.tokens.size();
  size_t undecided = 1;
  // Only the gap after a stop or line break can end a sentence, or one after the closers that follow it.
  map.for_each_pause([&](size_t row) {
    for (const size_t last = row + kMaxClosers; row <= last && row < num_tokens; ++row) {
      if (row >= undecided) {
        const Gap gap = gap_before(words, row);
        if (ends_sentence(text, gap, rule_) && !has_context_in(no_break_contexts, text, gap)) end_sentence(table, row);
        undecided = row + 1;
      }
      if (!is_closer(words[row].back())) break;
    }
  });
  if (num_tokens) end_sentence(table, num_tokens);
}

}  // namespace seqlab
