#include "crfpp/trie.hpp"

#include <algorithm>

namespace seqlab::crfpp {
namespace {

class Bits {
 public:
  static constexpr size_t kAtOnce = 56;

  void make_room(size_t size) { bytes_.resize(std::max(bytes_.size(), size / 8 + 9)); }
  void set(size_t at) { bytes_[at / 8] |= 1 << at % 8; }
  uint64_t from(size_t at) const { return number_at<uint64_t>(&bytes_[at / 8]) >> at % 8; }

 private:
  std::vector<char> bytes_;
};

// Hands out bases.
class Space {
 public:
  size_t end() const { return end_; }

  size_t claim(std::span<const size_t> codes) {
    // Holes further back than this are given up, so that the search is short.
    constexpr size_t kLookBack = 512;
    for (Bits* bits : {&bases_, &cells_}) bits->make_room(end_ + 2 * TrieCell::kCodes);
    for (size_t first = std::max(end_, kLookBack + 1) - kLookBack;; first += Bits::kAtOnce) {
      uint64_t taken = bases_.from(first);
      for (size_t code : codes) taken |= cells_.from(first + code);
      const size_t free = std::countr_one(taken);
      if (free >= Bits::kAtOnce) continue;
      bases_.set(first + free);
      for (size_t code : codes) cells_.set(first + free + code);
      end_ = std::max(end_, first + free + codes.back() + 1);
      if (end_ > UINT32_MAX / sizeof(TrieCell) / 2) throw DataError("the attributes are too many for CRF++'s format");
      return first + free;
    }
  }

 private:
  Bits bases_, cells_;
  size_t end_ = 1;
};

}  // namespace

std::vector<TrieCell> build_trie(std::span<const Attribute> attributes) {
  // The attributes [first, last) agree in their first `depth` bytes, which lead to `cell`.
  struct Node {
    size_t first, last, depth, cell;
  };
  std::vector<Node> waiting;
  if (!attributes.empty()) waiting.push_back({0, attributes.size(), 0, 0});
  std::vector<TrieCell> cells(1, {1, 0});
  std::vector<size_t> codes, starts;
  Space space;
  while (!waiting.empty()) {
    const Node node = waiting.back();
    waiting.pop_back();
    codes.clear(), starts.clear();
    for (size_t at = node.first; at < node.last; ++at) {
      const std::string& name = attributes[at].name;
      const size_t code = node.depth < name.size() ? static_cast<uint8_t>(name[node.depth]) + 1 : 0;
      if (codes.empty() || codes.back() != code) codes.push_back(code), starts.push_back(at);
    }
    starts.push_back(node.last);
    const size_t base = space.claim(codes);
    cells.resize(space.end());
    cells[node.cell].base = base;
    for (size_t child = codes.size(); child-- > 0;) {
      cells[base + codes[child]] = {static_cast<int32_t>(~attributes[starts[child]].first_weight), uint32_t(base)};
      if (codes[child]) waiting.push_back({starts[child], starts[child + 1], node.depth + 1, base + codes[child]});
    }
  }
  cells.resize(cells.size() + TrieCell::kCodes);  // CRF++ looks at any child's cell without asking if it exists
  return cells;
}

}  // namespace seqlab::crfpp
