// Memory for rows of weights and scores.
#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace seqlab {

// Aligned to a cache line. Large blocks ask for huge pages, which spares random access its TLB misses.
void* allocate_block(size_t bytes);
void free_block(void* block, size_t bytes) noexcept;

template <class T>
struct BlockAllocator {
  using value_type = T;

  BlockAllocator() = default;
  template <class U>
  BlockAllocator(const BlockAllocator<U>&) {}

  T* allocate(size_t count) { return static_cast<T*>(allocate_block(count * sizeof(T))); }
  void deallocate(T* block, size_t count) noexcept { free_block(block, count * sizeof(T)); }

  template <class U>
  void construct(U* place) {
    new (place) U;
  }
  template <class U, class... Args>
  void construct(U* place, Args&&... args) {
    new (place) U(std::forward<Args>(args)...);
  }

  bool operator==(const BlockAllocator&) const = default;
};

// A vector whose resize(n) leaves new numbers unset; resize(n, 0) and assign(n, 0) set them.
template <class T>
using Buffer = std::vector<T, BlockAllocator<T>>;

}  // namespace seqlab
