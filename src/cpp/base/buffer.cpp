#include "base/buffer.hpp"

#include <sys/mman.h>

#include <cstdint>

namespace seqlab {
namespace {

constexpr std::align_val_t kCacheLine{64};
constexpr size_t kHugePage = size_t{2} << 20;

// AddressSanitizer guards only the memory that it hands out.
#if defined(MADV_HUGEPAGE) && !defined(__SANITIZE_ADDRESS__)
constexpr size_t kMappedFrom = kHugePage / 2;
#else
constexpr size_t kMappedFrom = SIZE_MAX;
#endif

size_t whole_pages(size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }

}  // namespace

void* allocate_block(size_t bytes) {
  if (bytes < kMappedFrom) return ::operator new(bytes, kCacheLine);
  const size_t size = whole_pages(bytes);
  void* mapped = mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  // A huge page must start on a multiple of its size, so map one more and trim both ends.
  const size_t lead = -reinterpret_cast<uintptr_t>(mapped) % kHugePage;
  char* block = static_cast<char*>(mapped) + lead;
  if (lead) munmap(mapped, lead);
  munmap(block + size, kHugePage - lead);
#if defined(MADV_HUGEPAGE)
  madvise(block, size, MADV_HUGEPAGE);
#endif
  return block;
}

void free_block(void* block, size_t bytes) noexcept {
  if (bytes < kMappedFrom) return ::operator delete(block, kCacheLine);
  munmap(block, whole_pages(bytes));
}

}  // namespace seqlab
