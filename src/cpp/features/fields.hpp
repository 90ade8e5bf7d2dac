// Marks the values of a form, as in "Name: Ann Vole", with their field's label.
#pragma once

#include "features/document_view.hpp"

namespace seqlab {

// A label is the word before a colon: where it begins cannot be told once line breaks are lost. Its value runs to the
// next label or for kValueTokens. A word's echo is the label under which the document first has it, early in a value.
class FieldStage final : public Stage {
 public:
  static constexpr size_t kValueTokens = 12, kEchoedTokens = 5;

  void mark(DocumentView& document, Marks& marks) const override;
};

}  // namespace seqlab
