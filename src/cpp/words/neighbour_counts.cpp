#include "words/neighbour_counts.hpp"

#include <numeric>

#include "base/errors.hpp"
#include "base/prefetch.hpp"

namespace seqlab {
namespace {

constexpr size_t kPlacesInPart = 1 << 16;

// The places of word w are places[starts[w]] up to places[starts[w + 1]], in order.
Buffer<uint32_t> places_by_word(const WordStream& stream, const std::vector<uint32_t>& starts, ThreadPool& pool) {
  Buffer<uint32_t> places(starts.back());
  const size_t size = stream.tokens.size();
  // One task fills each word's list from the front and one from the back, so neither needs to count first.
  pool.run(2, [&](size_t from_back, size_t) {
    std::vector<uint32_t> next(starts.begin() + from_back, starts.end() - 1 + from_back);
    if (from_back) {
      for (size_t at = size; at-- > size / 2;) {
        if (stream.tokens[at] < next.size()) places[--next[stream.tokens[at]]] = at;
      }
    } else {
      for (size_t at = 0; at < size / 2; ++at) {
        if (stream.tokens[at] < next.size()) places[next[stream.tokens[at]]++] = at;
      }
    }
  });
  return places;
}

// Sums for one row at a time, without a pass over the columns that it lacks.
struct RowSums {
  Buffer<uint32_t> sums, touched;
  size_t size = 0;

  explicit RowSums(size_t columns) : sums(columns, 0), touched(columns + 1) {}

  void add(uint32_t column, uint32_t amount) {
    touched[size] = column;
    size += sums[column] == 0;
    sums[column] = std::min<uint64_t>(uint64_t{sums[column]} + amount, UINT32_MAX);
  }

  void move_to(NeighbourCounts& out) {
    for (uint32_t column : std::span(touched).first(std::exchange(size, 0))) {
      out.words.push_back(column);
      out.counts.push_back(std::exchange(sums[column], 0));
    }
    out.starts.push_back(out.words.size());
  }
};

NeighbourCounts joined(std::vector<NeighbourCounts>& parts, ThreadPool& pool) {
  NeighbourCounts out{{0}, {}, {}};
  std::vector<size_t> firsts{0};
  for (const NeighbourCounts& part : parts) {
    for (uint32_t end : part.starts) out.starts.push_back(firsts.back() + end);
    firsts.push_back(firsts.back() + part.words.size());
  }
  if (firsts.back() > INT32_MAX) throw DataError("the text is past the limit of 2 billion distinct pairs of words");
  out.words.resize(firsts.back());
  out.counts.resize(firsts.back());
  pool.run(parts.size(), [&](size_t at, size_t) {
    const NeighbourCounts part = std::move(parts[at]);
    std::ranges::copy(part.words, out.words.data() + firsts[at]);
    std::ranges::copy(part.counts, out.counts.data() + firsts[at]);
  });
  return out;
}

}  // namespace

std::vector<NeighbourCounts> count_neighbours(const WordStream& stream, const std::vector<std::vector<Offset>>& windows,
                                              ThreadPool& pool) {
  const size_t num_words = stream.words.size();
  std::vector<uint32_t> starts(num_words + 1), first_words{0};
  std::partial_sum(stream.counts.begin(), stream.counts.end(), starts.begin() + 1);
  for (uint32_t word = 1; word <= num_words; ++word) {
    if (word == num_words || starts[word] - starts[first_words.back()] >= kPlacesInPart) first_words.push_back(word);
  }
  const Buffer<uint32_t> places = places_by_word(stream, starts, pool);

  std::vector parts(windows.size(), std::vector<NeighbourCounts>(first_words.size() - 1));
  std::vector<std::vector<RowSums>> rows(pool.size());
  pool.run(first_words.size() - 1, [&](size_t part, size_t thread) {
    if (rows[thread].empty()) rows[thread].assign(windows.size(), RowSums(num_words + 1));
    for (size_t word = first_words[part]; word < first_words[part + 1]; ++word) {
      for (size_t at = starts[word]; at < starts[word + 1]; ++at) {
        prefetch_line(&stream.tokens[places[std::min(at + 24, places.size() - 1)]]);
        for (size_t window = 0; window < windows.size(); ++window) {
          for (const auto [offset, weight] : windows[window]) {
            const size_t place = int64_t{places[at]} + offset;
            if (place < stream.tokens.size()) rows[thread][window].add(stream.tokens[place], weight);
          }
        }
      }
      for (size_t window = 0; window < windows.size(); ++window) rows[thread][window].move_to(parts[window][part]);
    }
  });

  std::vector<NeighbourCounts> matrices;
  for (auto& of_window : parts) matrices.push_back(joined(of_window, pool));
  return matrices;
}

}  // namespace seqlab
