// A few rows times a matrix, in registers. Only neural_kernels.cpp includes this.
#pragma once

#include "base/vector.hpp"
#include "neural/neural_kernels.hpp"

namespace seqlab {
namespace {

using Word = int32_t __attribute__((may_alias));
using WordVec = int32_t __attribute__((vector_size(4 * kLanes), may_alias));

// Adding 1.5 * 2^23 rounds a float and leaves the integer in its low bits.
inline IntVec rounded(Vec values, float zero) {
  return reinterpret_cast<IntVec>(values * float{kInputScale} + (0x1.8p23f + zero));
}

// Each packing has the same three jobs: to add one word's products, to make floats of the sums, and to pack inputs.
struct OneFloat {
  using Sum = Vec;
  static constexpr size_t kInputBytes = 4;
  static Sum first(const MatrixView&, size_t) { return Vec{}; }
  static Sum add(Sum sum, IntVec weights, IntVec input) {
    return sum + reinterpret_cast<Vec>(weights) * reinterpret_cast<Vec>(input);
  }
  static Vec finish(Vec start, Sum sum, const MatrixView&, size_t) { return start + sum; }
  static void pack(char* out, Vec values) { __builtin_memcpy(out, &values, sizeof values); }
};

struct Integers {
  using Sum = IntVec;
  static Sum first(const MatrixView& matrix, size_t at) {
    return *reinterpret_cast<const WordVec*>(matrix.offsets + at);
  }
  static Vec finish(Vec start, Sum sum, const MatrixView& matrix, size_t at) {
    return start + __builtin_convertvector(sum, Vec) * load(matrix.scales + at);
  }
};

struct TwoShorts : Integers {
  static constexpr size_t kInputBytes = 2;
  static Sum add(Sum sum, IntVec weights, IntVec input) {
#if defined(__x86_64__) && SEQLAB_LANES > 4
    IntVec products;
    asm("vpmaddwd %2, %1, %0" : "=v"(products) : "v"(input), "vm"(weights));
    return sum + products;
#elif defined(__x86_64__)
    asm("pmaddwd %1, %0" : "+x"(weights) : "x"(input));
    return sum + weights;
#else
    return sum + (weights << 16 >> 16) * (input << 16 >> 16) + (weights >> 16) * (input >> 16);
#endif
  }
  static void pack(char* out, Vec values) {
    using Shorts = int16_t __attribute__((vector_size(2 * kLanes)));
    const Shorts shorts = __builtin_convertvector(rounded(values, 0), Shorts);
    __builtin_memcpy(out, &shorts, sizeof shorts);
  }
};

#if defined(__AVX512F__)
// In assembly, because the rest of the file must run on processors without VNNI.
struct FourBytes : Integers {
  static constexpr size_t kInputBytes = 1;
  static Sum add(Sum sum, IntVec weights, IntVec input) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(input), "vm"(weights));
    return sum;
  }
  static void pack(char* out, Vec values) {
    uint8_t bytes __attribute__((vector_size(kLanes)));
    asm("vpmovdb %1, %0" : "=v"(bytes) : "v"(rounded(values, kByteZero)));
    __builtin_memcpy(out, &bytes, sizeof bytes);
  }
};
#endif

// Calls use(OneFloat{}), or the same for another packing.
template <class Use>
inline void with_packing(Packing packing, Use use) {
#if defined(__AVX512F__)
  if (packing == Packing::four_bytes) return use(FourBytes{});
#endif
  packing == Packing::one_float ? use(OneFloat{}) : use(TwoShorts{});
}

constexpr size_t kRows = 5;

// Enough sums to hide the latency of an addition, and few enough to leave registers for the weights.
constexpr size_t columns_for(size_t rows) {
  constexpr size_t kWide[] = {13, 9, 7, 5, 5}, kNarrow[] = {10, 4, 3, 2, 2};
  return (kLanes == 16 ? kWide : kNarrow)[rows - 1];
}

struct Rows {
  const char* inputs;
  size_t input_stride;  // in bytes
  const float* starts[kRows];
  float* out;
  size_t out_stride;
  bool from_the_end = false;  // taking turns, each pass starts on the weights that the last one left in the cache
};

// Fills the outputs from `first` on: `columns` vectors at a time, and what is left over in narrower tiles.
template <class Packed, size_t count, size_t columns = columns_for(count)>
void multiply_rows(const MatrixView& matrix, const Rows& rows, size_t first = 0) {
  const size_t num_tiles = (matrix.width - first) / (columns * kLanes), rest = first + num_tiles * columns * kLanes;
  const auto finish = [&] {
    constexpr size_t kFewer = columns > 10 ? columns - 1 : columns > 6 ? columns - 2 : (columns + 1) / 2;
    if constexpr (columns > 1) {
      if (rest < matrix.width) multiply_rows<Packed, count, kFewer>(matrix, rows, rest);
    }
  };
  if (rows.from_the_end) finish();
  for (size_t done = 0; done < num_tiles; ++done) {
    const size_t at = first + (rows.from_the_end ? num_tiles - 1 - done : done) * columns * kLanes;
    typename Packed::Sum sums[count][columns];
#pragma GCC unroll 32
    for (size_t tile = 0; tile < count * columns; ++tile) {
      sums[tile / columns][tile % columns] = Packed::first(matrix, at + tile % columns * kLanes);
    }
    const uint32_t* words = matrix.words + at;
    const char* inputs = rows.inputs;
    const size_t stride = matrix.stride, input_stride = rows.input_stride;
    size_t left = matrix.depth;
    do {
#pragma GCC unroll 32
      for (size_t tile = 0; tile < count * columns; ++tile) {
        const size_t row = tile / columns, column = tile % columns;
        const IntVec input = IntVec{} + *reinterpret_cast<const Word*>(inputs + row * input_stride);
        sums[row][column] = Packed::add(sums[row][column], reinterpret_cast<const WordVec*>(words)[column], input);
      }
      words += stride, inputs += sizeof(Word);
    } while (--left);
#pragma GCC unroll 32
    for (size_t tile = 0; tile < count * columns; ++tile) {
      const size_t row = tile / columns, column = tile % columns, place = at + column * kLanes;
      store(rows.out + row * rows.out_stride + place,
            Packed::finish(load(rows.starts[row] + place), sums[row][column], matrix, place));
    }
  }
  if (!rows.from_the_end) finish();
}

template <class Packed, size_t most = kRows>
inline void multiply_some(const MatrixView& matrix, const Rows& rows, size_t count) {
  if constexpr (most > 1) {
    if (count < most) return multiply_some<Packed, most - 1>(matrix, rows, count);
  }
  multiply_rows<Packed, most>(matrix, rows);
}

}  // namespace
}  // namespace seqlab
