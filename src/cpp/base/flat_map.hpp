// The one hash table: open addressing, from 64-bit hashes to 32-bit numbers.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "base/buffer.hpp"

namespace seqlab {

class FlatMap {
 public:
  static constexpr uint32_t kMissing = UINT32_MAX;

  explicit FlatMap(size_t expected = 0) { reset(std::bit_ceil(std::max<size_t>(16, 2 * expected))); }

  size_t size() const { return size_; }
  void clear() { reset(slots_.size()); }
  void prefetch(uint64_t key) const { __builtin_prefetch(&slots_[home(key)]); }

  // The key's value, or kMissing.
  uint32_t find(uint64_t key) const { return slots_[place(key)].value; }
  bool contains(uint64_t key) const { return find(key) != kMissing; }

  // Gives the key `value` unless it has one. Returns its value, and whether the key is new.
  std::pair<uint32_t, bool> insert(uint64_t key, uint32_t value) {
    Slot& slot = slots_[place(key)];
    if (slot.value != kMissing) return {uint32_t{slot.value}, false};
    slot = {key, value};
    if (++size_ * 2 > slots_.size()) grow();
    return {value, true};
  }

  // Numbers keys from 0 in the order that they first come.
  std::pair<uint32_t, bool> intern(uint64_t key) { return insert(key, static_cast<uint32_t>(size_)); }

 private:
  struct __attribute__((packed, aligned(4))) Slot {
    uint64_t key;
    uint32_t value;
  };

  // The top bits, so that sorted keys fill the table from front to back.
  size_t home(uint64_t key) const { return key >> shift_; }

  size_t place(uint64_t key) const {
    size_t at = home(key);
    while ((slots_[at].key != key) & (slots_[at].value != kMissing)) at = (at + 1) & mask_;
    return at;
  }

  void reset(size_t capacity) {
    slots_.assign(capacity, Slot{0, kMissing});
    mask_ = capacity - 1;
    shift_ = 64 - std::countr_zero(capacity);
    size_ = 0;
  }

  void grow() {
    FlatMap larger(slots_.size());
    for (const Slot& slot : slots_) {
      if (slot.value != kMissing) larger.slots_[larger.place(slot.key)] = slot;
    }
    larger.size_ = size_;
    *this = std::move(larger);
  }

  Buffer<Slot> slots_;
  size_t mask_, size_;
  int shift_;
};

}  // namespace seqlab
