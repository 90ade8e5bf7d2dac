// The vector type that kernels are written over. Only *_kernels.cpp files include this.
//
// Those files are compiled once for each instruction set, so all that they define must have internal linkage
// and they must call no inline function from elsewhere (the standard library included): the linker could
// hand its AVX2 copy to baseline code.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/isa.hpp"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace seqlab {
namespace {

constexpr Isa kIsa = Isa::SEQLAB_KERNEL_ISA;
constexpr size_t kLanes = SEQLAB_LANES;
constexpr float kInfinity = __builtin_inff();

using Vec = float __attribute__((vector_size(4 * kLanes)));
using IntVec = int32_t __attribute__((vector_size(4 * kLanes)));
// In a `using`, Clang would ignore the alignment, and crash on a row that starts between two vectors.
typedef float UnalignedVec __attribute__((vector_size(4 * kLanes), aligned(4)));
static_assert(alignof(UnalignedVec) == 4);

inline Vec load(const float* from) { return *reinterpret_cast<const UnalignedVec*>(from); }
inline void store(float* to, Vec value) { *reinterpret_cast<UnalignedVec*>(to) = value; }
inline Vec splat(float value) { return value - Vec{}; }
inline Vec max(Vec a, Vec b) { return a > b ? a : b; }
inline Vec min(Vec a, Vec b) { return a < b ? a : b; }

inline Vec sqrt(Vec value) {
  for (size_t lane = 0; lane < kLanes; ++lane) value[lane] = __builtin_sqrtf(value[lane]);
  return value;
}

// With a relative error under 3e-7, for x up to 88. Gives 0 where the result would be near the denormals.
inline Vec exp(Vec x) {
  // x = n log 2 + rest. Adding 1.5 * 2^23 rounds n and leaves it, with the exponent's bias, in the low bits.
  constexpr float kRounder = 0x1.8p23f + 127;
  const Vec rounded = x * 1.44269504f + kRounder, n = rounded - kRounder;
  const Vec rest = x - n * 0.693359375f + n * 2.12194440e-4f, square = rest * rest;
  const Vec tail = (0.499991461f + 0.166676401f * rest) + square * (0.0418983919f + 0.00829022953f * rest);
  const Vec series = (1.0f + 0.999999705f * rest) + square * tail;
  using Bits = uint32_t __attribute__((vector_size(4 * kLanes)));
  return x < -86.9f ? Vec{} : series * reinterpret_cast<Vec>(reinterpret_cast<Bits>(rounded) << 23);
}

// With a relative error under 3e-7, for normal x above 0.
inline Vec log(Vec x) {
  // x = 2^n m, with m between the square roots of 1/2 and 2, and log m = 2 atanh((m - 1) / (m + 1)).
  const IntVec n = (reinterpret_cast<IntVec>(x) - 0x3f3504f3) >> 23;
  const Vec m = reinterpret_cast<Vec>(reinterpret_cast<IntVec>(x) - n * (1 << 23));
  const Vec z = (m - 1) / (m + 1), square = z * z;
  const Vec series = 2 + square * (0.666667763f + square * (0.399775416f + square * 0.298717277f));
  return __builtin_convertvector(n, Vec) * 0.693147181f + z * series;
}

// Every lane of the result holds all lanes of `value` combined.
template <size_t distance = kLanes / 2, class Vector, class Combine>
inline Vector reduce(Vector value, Combine combine) {
  if constexpr (distance == 0) {
    return value;
  } else {
#define SEQLAB_FOUR(n) (n) ^ distance, (n + 1) ^ distance, (n + 2) ^ distance, (n + 3) ^ distance
#if SEQLAB_LANES == 4
    const Vector partner = __builtin_shufflevector(value, value, SEQLAB_FOUR(0));
#elif SEQLAB_LANES == 8
    const Vector partner = __builtin_shufflevector(value, value, SEQLAB_FOUR(0), SEQLAB_FOUR(4));
#else
    const Vector partner =
        __builtin_shufflevector(value, value, SEQLAB_FOUR(0), SEQLAB_FOUR(4), SEQLAB_FOUR(8), SEQLAB_FOUR(12));
#endif
#undef SEQLAB_FOUR
    return reduce<distance / 2>(combine(value, partner), combine);
  }
}

inline Vec reduce_sum(Vec value) {
  return reduce(value, [](Vec a, Vec b) { return a + b; });
}
inline Vec reduce_max(Vec value) {
  return reduce(value, [](Vec a, Vec b) { return max(a, b); });
}

// The sign bit of each lane, the first lane lowest. A comparison sets it where it holds.
inline uint32_t lane_bits(IntVec holds) {
#if defined(__x86_64__) && SEQLAB_LANES == 4
  return __builtin_ia32_movmskps(reinterpret_cast<Vec>(holds));
#elif defined(__AVX__) && SEQLAB_LANES == 8
  return __builtin_ia32_movmskps256(reinterpret_cast<Vec>(holds));
#elif defined(__AVX512DQ__) && SEQLAB_LANES == 16
  return __builtin_ia32_cvtd2mask512(holds);
#else
  return reduce(holds >> 31 & IntVec{1, 2, 4, 8}, [](IntVec a, IntVec b) { return a | b; })[0];
#endif
}

// While one lives, this thread treats denormal floats as zero: x86 is up to 100 times slower on them.
struct FlushDenormals {
#if defined(__x86_64__)
  const unsigned saved = _mm_getcsr();
  FlushDenormals() { _mm_setcsr(saved | 0x8040); }
  ~FlushDenormals() { _mm_setcsr(saved); }
#else
  ~FlushDenormals() {}
#endif
};

}  // namespace
}  // namespace seqlab
