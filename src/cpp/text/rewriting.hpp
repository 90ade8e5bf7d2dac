// A text with some stretches replaced, which remembers where each of its characters came from.
#pragma once

#include <span>
#include <vector>

#include "text/chars.hpp"

namespace seqlab {

class Rewriting {
 public:
  // The source must outlive the replacements.
  void begin(Chars source) { source_ = source, done_ = 0, is_changed_ = false, text_.clear(), edits_.clear(); }

  // The stretches must come in order and must not overlap.
  void replace(Place start, Place end, std::u32string_view replacement);

  // Completes the text. Returns false, and makes none, if nothing was replaced.
  bool finish();

  Text& text() { return text_; }
  bool moves_characters() const { return !edits_.empty(); }

  // Moves stretches of the new text, which are in order, to those of the source that they came from.
  void to_source(std::span<Token> stretches) const;

  // What became of a stretch of the source. It is empty if all of it was dropped.
  Token from_source(Token stretch) const;

  // Calls use(stretch of the source) wherever that became several characters.
  template <class Use>
  void for_each_expansion(Use use) const {
    for (const Edit& edit : edits_) {
      if (edit.made.end - edit.made.start > 1) use(edit.source);
    }
  }

 private:
  struct Edit {
    Token source, made;
  };

  void copy_up_to(Place end);

  Chars source_;
  Place done_ = 0;
  bool is_changed_ = false;
  Text text_;
  std::vector<Edit> edits_;  // all but those of one character for one, which move nothing
};

}  // namespace seqlab
