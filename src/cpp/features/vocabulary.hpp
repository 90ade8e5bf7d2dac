// Numbers the features of a dataset, and keeps the evidence that the privacy rule asks for.
#pragma once

#include <vector>

#include "base/flat_map.hpp"
#include "text/group_counter.hpp"

namespace seqlab {

struct Vocabulary {
  FlatMap numbers;
  Buffer<uint64_t> keys;
  Buffer<GroupCounter> group_counters;

  size_t size() const { return keys.size(); }

  // The key's number. `seen` is a group, GroupCounter::kPublic or a GroupCounter.
  template <class Seen>
  uint32_t add(uint64_t key, Seen seen) {
    const auto [number, is_new] = numbers.intern(key);
    if (is_new) {
      keys.push_back(key);
      group_counters.push_back({});
    }
    group_counters[number].see(seen);
    return number;
  }

  size_t num_private() const {
    return std::ranges::count_if(group_counters, [](GroupCounter counter) { return !counter.is_public(); });
  }
};

}  // namespace seqlab
