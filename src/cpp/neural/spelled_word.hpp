// What a network reads of a word, the same in training and in tagging.
#pragma once

#include "text/folding.hpp"

namespace seqlab {

// A character that the model does not know counts as its kind.
constexpr size_t kNumCharKinds = static_cast<size_t>(CharKind::other) + 1;

inline uint64_t character_key(char32_t character) { return hash_text({&character, 1}); }

struct SpelledWord {
  static constexpr size_t kLongest = 40;  // of a longer word, only the two ends are spelled

  void assign(std::u32string_view word, const NumberMask& number_mask) {
    compose(characters = word);
    number_mask.apply(characters);
    written = hash_text(characters);
    folded = hash_folded(characters, scratch_);
    if (characters.size() > kLongest) characters.erase(kLongest / 2, characters.size() - kLongest);
    if (characters.empty()) characters = U" ";
  }

  uint64_t written, folded;  // its vector is found by the first of these that the model knows
  std::u32string characters;

 private:
  std::u32string scratch_;
};

}  // namespace seqlab
