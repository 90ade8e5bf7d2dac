// Stages that tell where in its document a token stands.
#pragma once

#include "features/document_view.hpp"

namespace seqlab {

// Marks each token with the last heading. A heading is up to six words that open a sentence and end in a colon,
// or that are a line of their own with no stop. Its first letter is a capital, unless its sentence has none.
class SectionStage final : public Stage {
 public:
  void mark(DocumentView& document, Marks& marks) const override;
};

// Marks each token with the length of its sentence, that sentence's place and its own, as powers of two.
class PlaceStage final : public Stage {
 public:
  void mark(DocumentView& document, Marks& marks) const override;
};

// Marks the tokens of a sentence that is all in capitals or all in lower case, where a word's case tells nothing.
class OneCaseStage final : public Stage {
 public:
  void mark(DocumentView& document, Marks& marks) const override;
};

}  // namespace seqlab
