// The bigram counts of word classes, and what moving a word or merging two classes does to their mutual
// information. Times the number of bigrams, and less a constant, that is
//   sum_ab f(count[a][b]) - 2 sum_a f(size[a]),  where f(n) = n log n.
#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "words/word_kernels.hpp"

namespace seqlab {

// The bigrams of a word or a class, by the class of the other word.
struct Profile {
  explicit Profile(size_t num_classes) : after(num_classes), before(num_classes) {}

  void add(uint32_t of_class, uint32_t count_after, uint32_t count_before) {
    if (!(after[of_class] | before[of_class])) classes.push_back(of_class);
    after[of_class] += count_after;
    before[of_class] += count_before;
  }

  void clear() {
    for (uint32_t of_class : classes) after[of_class] = before[of_class] = 0;
    classes.clear();
    with_itself = 0;
  }

  std::vector<uint32_t> after, before, classes;
  uint32_t with_itself = 0, size = 0;
};

class ClassCounts {
 public:
  explicit ClassCounts(size_t num_classes);

  size_t stride() const { return stride_; }
  uint32_t size_of(size_t of_class) const { return sizes_[of_class]; }

  void add_bigrams(size_t first, size_t second, uint32_t count);
  void add_tokens(size_t of_class, uint32_t count) { sizes_[of_class] += count; }

  void describe(size_t of_class, Profile& out) const;

  // out[class] = the loss of merging into that class something which is a class by itself.
  void merging_losses(const Profile& profile, float* out) const;

  // The gain of moving part or all of a class, in double.
  double moving_gain(const Profile& profile, size_t from, size_t to) const;
  void move(const Profile& profile, size_t from, size_t to);

  // Adds to losses[y], of merging x with y, what it will change by once a and b are one.
  struct Merger {
    Merger(const ClassCounts& counts, size_t a, size_t b);
    void update(size_t x, float* losses) const;

    const ClassCounts& counts;
    size_t a, b;
    Buffer<uint32_t> pooled[2];
  };

 private:
  double f(uint32_t count) const;
  double change(uint32_t count, int64_t by) const { return f(count + by) - f(count); }
  const uint32_t* following(size_t first) const { return &counts_[0][first * stride_]; }
  const uint32_t* preceding(size_t second) const { return &counts_[1][second * stride_]; }

  size_t num_classes_, stride_;
  const WordKernels& kernels_;
  Buffer<uint32_t> counts_[2];  // [first][second], and its transpose
  Buffer<uint32_t> diagonal_, sizes_;
  std::vector<double> small_fs_;
};

}  // namespace seqlab
