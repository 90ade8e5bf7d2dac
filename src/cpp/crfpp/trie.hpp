// The double array in which CRF++ keeps its attributes. A node has a base b that no other has. Its child for the
// byte c is the cell b + c + 1, and the end of a name the cell b; each has b for its check.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "base/bytes.hpp"

namespace seqlab::crfpp {

struct Attribute {
  std::string name;
  uint32_t first_weight;
};

struct TrieCell {
  static constexpr size_t kCodes = 257;

  int32_t base;  // at the end of a name, -1 - its first weight
  uint32_t check;
};

// The attributes must be sorted by name, with none twice.
std::vector<TrieCell> build_trie(std::span<const Attribute> attributes);

// Calls visit(name, how much of it the name before shares, first weight) in the order of names. Throws ModelError
// unless the cells are a tree.
template <class Visit>
void walk_trie(std::string_view bytes, Visit visit) {
  constexpr const char* kFault = "its attributes do not form a tree";
  const size_t size = bytes.size() / sizeof(TrieCell);
  const auto cell = [&](size_t at) { return number_at<TrieCell>(&bytes[at * sizeof(TrieCell)]); };
  require_intact(size > 0 && bytes.size() % sizeof(TrieCell) == 0, kFault);

  // Each is a code plus 1, or 0 for none.
  struct Links {
    uint16_t first_child, next_sibling;
  };
  Buffer<Links> links(size, Links{});
  size_t unvisited = 0;
  for (size_t at = size; at-- > 1;) {
    const size_t base = cell(at).check;
    if (base == 0) continue;
    require_intact(at - base < TrieCell::kCodes, kFault);
    links[at].next_sibling = std::exchange(links[base].first_child, at - base + 1);
    ++unvisited;
  }

  struct Branch {
    size_t base, link, depth;
  };
  std::vector<Branch> waiting;
  std::string name(64, '\0');
  const auto enter = [&](int32_t base, size_t depth) {
    require_intact(base > 0 && static_cast<size_t>(base) < size && links[base].first_child, kFault);
    return Branch{static_cast<size_t>(base), std::exchange(links[base].first_child, 0), depth};
  };
  if (unvisited > 0) waiting.push_back(enter(cell(0).base, 0));
  while (!waiting.empty()) {
    Branch here = waiting.back();
    waiting.pop_back();
    for (const size_t shared = here.depth;;) {
      const size_t code = here.link - 1, at = here.base + code;
      --unvisited;
      if (links[at].next_sibling) waiting.push_back({here.base, links[at].next_sibling, here.depth});
      if (code == 0) {
        visit(std::string_view(name.data(), here.depth), shared, ~static_cast<uint32_t>(cell(at).base));
        break;
      }
      if (here.depth == name.size()) name.resize(2 * name.size());
      name[here.depth] = code - 1;
      here = enter(cell(at).base, here.depth + 1);
    }
  }
  require_intact(unvisited == 0, kFault);
}

}  // namespace seqlab::crfpp
