#include "learn/ssvm_kernels.hpp"

#include "rows/row_sums.hpp"

namespace seqlab {
namespace {

void sum_tokens(const TokenRows& given, size_t first, size_t last, const float* rows, size_t stride, float* out) {
  const TokenRows lists = given;
  for_each_strip(stride, [=](auto zero, size_t at) {
    for (size_t token = first; token < last; ++token) {
      auto sum = zero;
      sum.template add_list<true>(lists.own, token, rows + at, stride);
      if (const uint32_t* starts = lists.entries.starts) {
        for (size_t entry = starts[token]; entry < starts[token + 1]; ++entry) {
          sum.template add_list<false>(lists.of_entries, lists.entries.items[entry], rows + at, stride);
        }
      }
      sum.save(out + (token - first) * stride + at);
    }
  });
}

void augment(const uint32_t* gold, size_t count, const float* costs, size_t stride, float* scores) {
  for (size_t t = 0; t < count; ++t, scores += stride) {
    const float own = scores[gold[t]], *cost = costs + gold[t] * stride;
    for (size_t at = 0; at < stride; at += kLanes) store(scores + at, load(scores + at) - own + load(cost + at));
  }
}

}  // namespace

template <>
const SsvmKernels& kernel_table<SsvmKernels, kIsa>() {
  static constexpr SsvmKernels table{sum_tokens, augment};
  return table;
}

}  // namespace seqlab
