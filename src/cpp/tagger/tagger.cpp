#include "tagger/tagger.hpp"

namespace seqlab {

// Short texts and sentences go out in runs, so that threads do not contend for each.
constexpr size_t kCharactersPerTask = 8192, kTokensPerTask = 2048;

Tagger::Tagger(Tokenizer tokenizer, std::span<const uint64_t> no_break_contexts, std::shared_ptr<const Layer> layer)
    : tokenizer_(std::move(tokenizer)), layer_(std::move(layer)) {
  for (uint64_t context : no_break_contexts) no_break_contexts_.intern(context);
}

void Tagger::Splitter::trim() {
  if (table.words().text.capacity() + table.given.text.capacity() > 1 << 20) *this = {};
}

const Table& Tagger::split(const TextBatch& texts, size_t index, Splitter& splitter) const {
  splitter.table.words().text.clear();
  texts.read(index, splitter.table.words().text);
  tokenizer_.split(splitter.table, no_break_contexts_, splitter.normalizer);
  return splitter.table;
}

Table Tagger::split(const TextBatch& texts, size_t index) const { return split(texts, index, *splitters_.lease()); }

// Calls task(index, splitter, decoder, out, polled) for each index, and joins their outputs in order.
template <class Task>
Decoded Tagger::run(size_t num_tasks, const Threads& threads, Task task) const {
  ThreadPool pool(std::min(threads.count, num_tasks), threads.poll);
  Decoded all;
  if (pool.size() == 1) {
    const auto splitter = splitters_.lease();
    const auto decoder = layer_->lease();
    pool.run(num_tasks, [&](size_t index, size_t) { task(index, *splitter, *decoder, all, &pool); });
    return all;
  }
  std::vector<std::pair<Recycler<Splitter>::Lease, Recycler<Decoder>::Lease>> leases;
  while (leases.size() < pool.size()) leases.emplace_back(splitters_.lease(), layer_->lease());
  std::vector<Decoded> parts(num_tasks);
  pool.run(num_tasks, [&](size_t index, size_t thread) {
    Decoded part;  // filled apart from `parts`, whose neighbouring items share cache lines
    task(index, *leases[thread].first, *leases[thread].second, part, thread ? nullptr : &pool);
    parts[index] = std::move(part);
  });
  for (const Decoded& part : parts) all.append(part);
  return all;
}

Decoded Tagger::tag(const TextBatch& texts, const Wanted& wanted, const Threads& threads) const {
  std::vector<uint32_t> ends;
  for (size_t index = 0, size = 0, count = texts.size(); index < count; ++index) {
    size += texts.length(index) + 1;
    if (size >= kCharactersPerTask || index + 1 == count) ends.push_back(index + 1), size = 0;
  }
  return run(ends.size(), threads, [&](size_t task, Splitter& splitter, Decoder& decoder, Decoded& out, auto* polled) {
    for (uint32_t index = task ? ends[task - 1] : 0; index < ends[task]; ++index) {
      const Table& table = split(texts, index, splitter);
      decoder.decode({&table, 0, table.sentence_ends.size(), index}, wanted, out, polled);
    }
  });
}

// Long tables are cut too, since a column file is often one document.
Decoded Tagger::tag(std::span<const Table* const> tables, std::span<const std::vector<RowSpan>> pins,
                    const Wanted& wanted, const Threads& threads) const {
  std::vector<Sentences> tasks;
  for (uint32_t index = 0; index < tables.size(); ++index) {
    const Table& table = *tables[index];
    for (size_t first = 0, last = 1; last <= table.sentence_ends.size(); ++last) {
      const bool is_short = table.sentence_start(last) - table.sentence_start(first) < kTokensPerTask;
      const bool goes_on = is_short || (layer_->reads_documents() && table.document_end(last - 1) > last);
      if (goes_on && last < table.sentence_ends.size()) continue;
      tasks.push_back({&table, std::exchange(first, last), last, index});
      if (index < pins.size()) tasks.back().pins = pins[index];
    }
  }
  return run(tasks.size(), threads, [&](size_t task, Splitter&, Decoder& decoder, Decoded& out, auto* polled) {
    decoder.decode(tasks[task], wanted, out, polled);
  });
}

}  // namespace seqlab
