// Prints what one thread can do at best: GB/s of scattered cache lines from 8 MB and from 128 MB, and billions of
// float32 operations a second. LANES is the number of floats in a vector.
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

volatile double sink;  // keeps the work from being optimised away

template <class Work>
double billions_a_second(double amount, Work work) {
  double best = 0;
  for (int turn = 0; turn < 5; ++turn) {
    const auto started = std::chrono::steady_clock::now();
    sink = work();
    best = std::max(
        best, amount / std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - started).count());
  }
  return best;
}

// No read depends on another, so the processor overlaps as many as it can.
double scattered_reads(int line_bits) {
  constexpr size_t kLine = 64, kReads = 1 << 23, kHugePage = 2 << 20;
  char* memory = static_cast<char*>(std::aligned_alloc(kHugePage, kLine << line_bits));
#if defined(MADV_HUGEPAGE)
  madvise(memory, kLine << line_bits, MADV_HUGEPAGE);
#endif
  std::memset(memory, 1, kLine << line_bits);
  const double speed = billions_a_second(kLine * kReads, [&] {
    uint64_t sum = 0;
    for (uint64_t at = 0; at < kReads; ++at) sum += memory[(at * 0x9e3779b97f4a7c15 >> (64 - line_bits)) * kLine];
    return sum;
  });
  std::free(memory);
  return speed;
}

double arithmetic() {
  using Vec = float __attribute__((vector_size(4 * LANES)));
  constexpr int kChains = 12, kSteps = 1 << 24;
  return billions_a_second(2.0 * LANES * kChains * kSteps, [] {
    Vec sums[kChains], total = {};
    for (int chain = 0; chain < kChains; ++chain) sums[chain] = Vec{} + static_cast<float>(chain + sink);
    for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
      for (Vec& sum : sums) sum = sum * 0.5f + 1;
    }
    for (const Vec& sum : sums) total += sum;
    float lanes = 0;
    for (int lane = 0; lane < LANES; ++lane) lanes += total[lane];
    return lanes;
  });
}

}  // namespace

int main() { std::printf("%f %f %f\n", scattered_reads(17), scattered_reads(21), arithmetic()); }
