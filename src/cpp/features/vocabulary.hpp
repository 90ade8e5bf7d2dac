// Numbers the features of a dataset, and keeps the evidence that the privacy rule asks for.
#pragma once

#include <vector>

#include "base/flat_map.hpp"

namespace seqlab {

// Where a key was seen. A key made from text may be stored only once it is public: seen in three groups, or
// in a place that the user has declared public.
class Witness {
 public:
  static constexpr uint32_t kPublic = UINT32_MAX - 1;

  bool is_public() const { return first_ == kPublic; }

  void see(uint32_t group) {
    if (is_public() || group == first_ || group == second_ || group == kNone) return;
    if (group == kPublic || second_ != kNone) {
      first_ = kPublic;
    } else {
      (first_ == kNone ? first_ : second_) = group;
    }
  }

  void see(Witness other) {
    see(other.first_);
    see(other.second_);
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  uint32_t first_ = kNone, second_ = kNone;
};

struct Vocabulary {
  FlatMap numbers;
  Buffer<uint64_t> keys;
  Buffer<Witness> witnesses;

  size_t size() const { return keys.size(); }

  // The key's number. `seen` is a group, Witness::kPublic or a Witness.
  template <class Seen>
  uint32_t add(uint64_t key, Seen seen) {
    const auto [number, is_new] = numbers.intern(key);
    if (is_new) {
      keys.push_back(key);
      witnesses.push_back({});
    }
    witnesses[number].see(seen);
    return number;
  }

  size_t num_private() const {
    return std::ranges::count_if(witnesses, [](Witness witness) { return !witness.is_public(); });
  }
};

}  // namespace seqlab
