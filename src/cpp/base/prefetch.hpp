// Asks for memory before it is needed. Static, so that kernels may use it: see base/vector.hpp.
#pragma once

#include <cstddef>

namespace seqlab {

enum class Soon { read, written, read_later };  // the last stays out of the nearest cache

template <Soon use = Soon::read>
static inline void prefetch_line(const void* address) {
  __builtin_prefetch(address, use == Soon::written, use == Soon::read_later ? 2 : 3);
  // To GCC a function that only prefetches has no effect, so it would drop the calls of any that it did not inline.
  asm volatile("");
}

template <Soon use = Soon::read>
static inline void prefetch_bytes(const void* address, size_t size) {
  for (size_t at = 0; at < size; at += 64) prefetch_line<use>(static_cast<const char*>(address) + at);
}

}  // namespace seqlab
