// Marks the values of a fixed form, such as dates and e-mail addresses, by the shapes of their pieces.
//
// A piece is a run of letters, a run of digits, a run of white space or one other character, however the tokeniser
// joins them. Each step of a pattern is a bit, so one word of 64 bits follows several patterns at once.
#pragma once

#include <string>
#include <vector>

#include "base/flat_map.hpp"
#include "features/document_view.hpp"

namespace seqlab {

struct PatternStep {
  bool optional, repeats;
  uint64_t digits, letters;  // bit n: a run of n of them fits. The last bit stands for all longer runs too.
  bool space;
  std::vector<std::u32string> literals;
};

struct Pattern {
  uint64_t name;
  std::vector<PatternStep> steps;
};

// From left to right, the longest match wins, and among those the first pattern. A token also learns of the nearest
// match on either side, up to kNear tokens away.
class PatternStage final : public Stage {
 public:
  static constexpr size_t kMaxSteps = 64, kMaxPieces = 128, kNear = 10;

  // Throws ModelError if a pattern has no steps or too many.
  explicit PatternStage(const std::vector<Pattern>& patterns);

  void mark(DocumentView& document, Marks& marks) const override;

 private:
  // The shapes: a sign, white space, and runs of digits and of letters by their size.
  static constexpr uint32_t kSign = 0, kSpace = 1, kDigits = 2, kLetters = kDigits + 64, kShapes = kLetters + 64;

  struct Piece {
    uint32_t row;
    uint32_t shape;
    uint32_t literal;  // a number from 1, or 0
  };

  // Patterns whose steps share one word.
  struct Bank {
    size_t size = 0;
    uint64_t first = 0, last = 0;
    std::array<uint64_t, kMaxSteps> next{}, names{};  // for each step
    std::array<uint64_t, kShapes> by_shape{};
    std::vector<uint64_t> by_literal;

    uint64_t fitting(Piece piece) const { return by_shape[piece.shape] | by_literal[piece.literal]; }
  };

  void add(const Pattern& pattern);
  Buffer<Piece> pieces_of(DocumentView& document) const;

  std::vector<Bank> banks_;
  FlatMap literals_;
};

}  // namespace seqlab
