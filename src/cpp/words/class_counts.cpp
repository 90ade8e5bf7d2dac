#include "words/class_counts.hpp"

#include <algorithm>
#include <cmath>

#include "base/isa.hpp"

namespace seqlab {

ClassCounts::ClassCounts(size_t num_classes)
    : num_classes_(num_classes),
      stride_((num_classes + 15) / 16 * 16),
      kernels_(kernels<WordKernels>(active_isa())),
      diagonal_(stride_, 0),
      sizes_(stride_, 0),
      small_fs_(4096) {
  for (Buffer<uint32_t>& counts : counts_) counts.assign(num_classes * stride_, 0);
  for (size_t count = 1; count < small_fs_.size(); ++count) small_fs_[count] = count * std::log(count);
}

inline double ClassCounts::f(uint32_t count) const {
  return count < small_fs_.size() ? small_fs_[count] : count * std::log(count);
}

// A count that has wrapped round takes bigrams away.
void ClassCounts::add_bigrams(size_t first, size_t second, uint32_t count) {
  counts_[0][first * stride_ + second] += count;
  counts_[1][second * stride_ + first] += count;
  if (first == second) diagonal_[first] += count;
}

void ClassCounts::describe(size_t of_class, Profile& out) const {
  out.clear();
  for (size_t other = 0; other < num_classes_; ++other) {
    const uint32_t after = following(of_class)[other], before = preceding(of_class)[other];
    if (other != of_class && (after | before)) out.add(other, after, before);
  }
  out.with_itself = diagonal_[of_class];
  out.size = sizes_[of_class];
}

void ClassCounts::merging_losses(const Profile& profile, float* out) const {
  std::fill_n(out, stride_, 0.0f);
  kernels_.add_pooling(sizes_.data(), stride_, profile.size, 2, out);
  kernels_.add_pooling(diagonal_.data(), stride_, profile.with_itself, -1, out);
  for (uint32_t other : profile.classes) {
    const uint32_t after = profile.after[other], before = profile.before[other], own = diagonal_[other];
    kernels_.add_pooling(preceding(other), stride_, after, -1, out);
    kernels_.add_pooling(following(other), stride_, before, -1, out);
    // Merging with this very class pools four counts in one, where the kernel pooled them in pairs.
    if ((after > 0) + (before > 0) + (profile.with_itself > 0) < 2) continue;
    out[other] -= change(own, after + before + profile.with_itself) - change(own, after) - change(own, before) -
                  change(own, profile.with_itself);
  }
}

double ClassCounts::moving_gain(const Profile& profile, size_t from, size_t to) const {
  double gain = -2 * (change(sizes_[from], -int64_t{profile.size}) + change(sizes_[to], profile.size));
  for (uint32_t other : profile.classes) {
    if (other == from || other == to) continue;
    if (const int64_t after = profile.after[other]) {
      gain += change(following(from)[other], -after) + change(following(to)[other], after);
    }
    if (const int64_t before = profile.before[other]) {
      gain += change(preceding(from)[other], -before) + change(preceding(to)[other], before);
    }
  }
  const auto inside = [&](size_t of_class) {
    return int64_t{profile.after[of_class]} + profile.before[of_class] + profile.with_itself;
  };
  return gain + change(diagonal_[from], -inside(from)) + change(diagonal_[to], inside(to)) +
         change(following(from)[to], int64_t{profile.before[from]} - profile.after[to]) +
         change(following(to)[from], int64_t{profile.after[from]} - profile.before[to]);
}

void ClassCounts::move(const Profile& profile, size_t from, size_t to) {
  for (const auto& [of_class, sign] : {std::pair(from, UINT32_MAX), std::pair(to, uint32_t{1})}) {
    for (uint32_t other : profile.classes) {
      if (profile.after[other]) add_bigrams(of_class, other, sign * profile.after[other]);
      if (profile.before[other]) add_bigrams(other, of_class, sign * profile.before[other]);
    }
    add_bigrams(of_class, of_class, sign * profile.with_itself);
    sizes_[of_class] += sign * profile.size;
  }
}

ClassCounts::Merger::Merger(const ClassCounts& given, size_t first, size_t second)
    : counts(given), a(first), b(second) {
  for (size_t side = 0; side < 2; ++side) {
    const uint32_t *of_a = &counts.counts_[side][a * counts.stride_], *of_b = &counts.counts_[side][b * counts.stride_];
    pooled[side].resize(counts.stride_);
    std::transform(of_a, of_a + counts.stride_, of_b, pooled[side].begin(), std::plus{});
  }
}

void ClassCounts::Merger::update(size_t x, float* losses) const {
  for (size_t side = 0; side < 2; ++side) {
    const auto add = [&](const uint32_t* row, float times) {
      counts.kernels_.add_pooling(row, counts.stride_, row[x], times, losses);
    };
    add(&counts.counts_[side][a * counts.stride_], 1);
    add(&counts.counts_[side][b * counts.stride_], 1);
    add(pooled[side].data(), -1);
  }
}

}  // namespace seqlab
