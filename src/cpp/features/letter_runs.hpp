// Where each letter is a token, tells a token of the written word that it is part of.
#pragma once

#include "features/document_view.hpp"

namespace seqlab {

// A run is a stretch of letters that touch, in one of the scripts of text/scripts.hpp, or else one token. Each token of
// such a script is marked with its run, the letters up to it, those from it on, and the runs before and after.
class LetterRunStage final : public Stage {
 public:
  static constexpr size_t kLongestRun = 12;  // tokens; a longer stretch is a phrase, and is not seen twice

  void mark(DocumentView& document, Marks& marks) const override;
};

}  // namespace seqlab
