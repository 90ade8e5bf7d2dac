// Under the privacy rule a long number counts only by its length, unless enough patients share it.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/flat_map.hpp"
#include "base/hash.hpp"
#include "text/unicode.hpp"

namespace seqlab {

constexpr size_t kLongNumber = 5;  // digits; years and doses are shorter

// Immutable, and cheap to copy.
class NumberMask {
 public:
  // `shared` are the hashes of the numbers that stay as they are.
  explicit NumberMask(bool is_on, std::span<const uint64_t> shared = {}) : is_on_(is_on) {
    if (shared.empty()) return;
    const auto numbers = std::make_shared<FlatMap>(shared.size());
    for (uint64_t key : shared) numbers->intern(key);
    shared_ = numbers;
  }

  bool is_on() const { return is_on_; }

  // Writes each other long run of digits as zeros.
  void apply(std::u32string& word) const {
    for (size_t end = 0, run = 0; is_on_ && end <= word.size(); ++end) {
      if (end < word.size() && char_kind(word[end]) == CharKind::digit) {
        ++run;
        continue;
      }
      if (run >= kLongNumber && !(shared_ && shared_->contains(hash_text({&word[end - run], run})))) {
        std::fill_n(word.begin() + (end - run), run, U'0');
      }
      run = 0;
    }
  }

 private:
  bool is_on_;
  std::shared_ptr<const FlatMap> shared_;
};

}  // namespace seqlab
