// Run-time choice of the instruction set that the kernels use.
#pragma once

#include <cstddef>

namespace seqlab {

enum class Isa { baseline, avx2, avx512, neon };

const char* isa_name(Isa isa);
bool isa_runs_here(Isa isa);

// The best that the processor runs, or the one that SEQLAB_ISA names. Throws if that one cannot run.
Isa active_isa();

// The instruction set for rows of `width` floats: a row of eight gains nothing from a vector of sixteen.
Isa isa_for(size_t width);

// The floats that a row of `width` takes once padded to whole vectors of isa_for(width).
size_t padded(size_t width);

// Each *_kernels.cpp defines this for its own table of function pointers, once for each instruction set.
template <class Table, Isa isa>
const Table& kernel_table();

template <class Table>
const Table& kernels([[maybe_unused]] Isa isa) {
#if defined(__aarch64__)
  return kernel_table<Table, Isa::neon>();
#else
#if defined(__x86_64__)
  if (isa == Isa::avx512) return kernel_table<Table, Isa::avx512>();
  if (isa == Isa::avx2) return kernel_table<Table, Isa::avx2>();
#endif
  return kernel_table<Table, Isa::baseline>();
#endif
}

}  // namespace seqlab
