#include "base/prefetch.hpp"
#include "neural/products.hpp"

namespace seqlab {
namespace {

// A tanh or a sigmoid as a fraction, so that a product of two needs one division.
struct Fraction {
  Vec above, below;
};

inline Vec clamp(Vec x, float limit) {
  Vec low = splat(-limit), high = splat(limit);
#if defined(__x86_64__)
  asm("" : "+v"(low), "+v"(high));  // against constants, GCC compares and blends where one instruction would do
#endif
  return min(max(x, low), high);
}

// tanh(x / divisor) by Lambert's continued fraction, cut where it reaches 1. Its error of 1e-4 is far below that of
// 8-bit integers.
template <int divisor>
inline Fraction rough_tanh(Vec x) {
  constexpr float k = divisor * divisor;
  x = clamp(x, 4.97f * divisor);
  const Vec square = x * x;
  return {x * (135135 * k * k * k + square * (17325 * k * k + square * (378 * k + square))),
          135135 * k * k * k * divisor +
              square * (62370 * k * k * divisor + square * (3150 * k * divisor + square * (28.0f * divisor)))};
}

template <class Packed>
inline Fraction tanh_of(Vec x) {
  if (Packed::kInputBytes < sizeof(float)) return rough_tanh<1>(x);
  const Vec power = exp(2 * clamp(x, 10));
  return {power - 1, power + 1};
}

template <class Packed>
inline Fraction sigmoid_of(Vec x) {
  if (Packed::kInputBytes == sizeof(float)) return {splat(1), 1 + exp(-clamp(x, 20))};
  const Fraction half = rough_tanh<2>(x);
  return {half.above + half.below, half.below + half.below};
}

inline Vec value_of(Fraction a) { return a.above / a.below; }
inline Vec product_of(Fraction a, Fraction b) { return a.above * b.above / (a.below * b.below); }

// Lanes past `size` read the next gate and are never used. Two short loops overlap better than one long one.
template <class Packed, bool peeping>
inline void step(const LstmView& lstm, const float* gates, float* cells, float* hidden, char* packed) {
  const size_t size = lstm.size;
  const auto gate = [&, peepholes = lstm.peepholes](size_t number, size_t peephole, size_t at, Vec cell) {
    const Vec sum = load(gates + number * size + at);
    return sigmoid_of<Packed>(peeping ? sum + cell * load(peepholes + peephole * size + at) : sum);
  };
  for (size_t at = 0; at < size; at += kLanes) {
    const Vec cell = load(cells + at),
              added = product_of(gate(0, 0, at, cell), tanh_of<Packed>(load(gates + 2 * size + at)));
    store(cells + at, value_of(gate(1, 1, at, cell)) * cell + added);
  }
  for (size_t at = 0; at < size; at += kLanes) {
    const Vec cell = load(cells + at), out = product_of(gate(3, 2, at, cell), tanh_of<Packed>(cell));
    store(hidden + at, out);
    Packed::pack(packed + at * Packed::kInputBytes, out);
  }
}

template <class Packed>
void run_packed(const LstmView& lstm, const Lane* lanes, size_t count, const LstmStateView& state) {
  Rows rows{state.inputs, state.input_stride, {}, state.gates, state.gate_stride};
  for (size_t done = 0;; ++done) {
    while (count > 0 && lanes[count - 1].size <= done) --count;
    if (count == 0) return;
    const auto place_of = [&](size_t row, size_t t) { return lstm.backward ? lanes[row].size - 1 - t : t; };
    for (size_t row = 0; row < count; ++row) {
      rows.starts[row] = lanes[row].gates[place_of(row, done)] + lstm.gate_offset;
      if (lstm.extra_bytes == 0) continue;
      __builtin_memcpy(state.inputs + row * state.input_stride,
                       lanes[row].extras + place_of(row, done) * lstm.extra_stride, lstm.extra_bytes);
    }
    multiply_some<Packed>(lstm.recurrent, rows, count);
    rows.from_the_end = !rows.from_the_end;
    for (size_t row = 0; row < count; ++row) {
      if (done + 1 < lanes[row].size) {
        const float* next = lanes[row].gates[place_of(row, done + 1)] + lstm.gate_offset;
        prefetch_bytes<Soon::read_later>(next, lstm.recurrent.width * sizeof(float));
      }
      (lstm.peepholes ? step<Packed, true>
                      : step<Packed, false>)(lstm, state.gates + row * state.gate_stride,
                                             state.cells + row * state.cell_stride,
                                             lanes[row].hidden + place_of(row, done) * lstm.hidden_stride,
                                             state.inputs + row * state.input_stride + lstm.extra_bytes);
    }
  }
}

void run(const LstmView& lstm, const Lane* lanes, size_t count, const LstmStateView& state) {
  const FlushDenormals flushing;
  with_packing(lstm.recurrent.packing, [&](auto packed) { run_packed<decltype(packed)>(lstm, lanes, count, state); });
}

void multiply(const MatrixView& matrix, size_t count, const float* inputs, size_t input_stride, const float* starts,
              size_t start_stride, float* out, size_t out_stride) {
  const FlushDenormals flushing;
  for (size_t first = 0; first < count; first += kRows) {
    const size_t some = count - first < kRows ? count - first : kRows;
    Rows rows{reinterpret_cast<const char*>(inputs + first * input_stride),
              input_stride * sizeof(float),
              {},
              out + first * out_stride,
              out_stride};
    for (size_t row = 0; row < some; ++row) rows.starts[row] = starts + (first + row) * start_stride;
    multiply_some<OneFloat>(matrix, rows, some);
  }
}

void squash(const float* values, size_t count, Packing packing, char* out) {
  with_packing(packing, [=](auto packed) {
    using Packed = decltype(packed);
    for (size_t at = 0; at < count; at += kLanes) {
      Packed::pack(out + at * Packed::kInputBytes, value_of(tanh_of<Packed>(load(values + at))));
    }
  });
}

}  // namespace

template <>
const NeuralKernels& kernel_table<NeuralKernels, kIsa>() {
  static constexpr NeuralKernels table{kRows, multiply, run, squash};
  return table;
}

}  // namespace seqlab
