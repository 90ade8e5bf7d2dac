#include "text/rewriting.hpp"

#include "base/errors.hpp"

namespace seqlab {

void Rewriting::copy_up_to(Place end) {
  const size_t size = text_.size();
  text_.resize(size + (end - done_));
  std::copy(source_.data() + done_, source_.data() + end, text_.data() + size);
}

void Rewriting::replace(Place start, Place end, std::u32string_view replacement) {
  if (!is_changed_) text_.reserve(source_.size());
  is_changed_ = true;
  copy_up_to(start);
  done_ = end;
  if (end - start != 1 || replacement.size() != 1) {
    edits_.push_back({token_of(start, end), token_of(text_.size(), text_.size() + replacement.size())});
  }
  for (char32_t character : replacement) text_.push_back(character);
}

bool Rewriting::finish() {
  if (is_changed_) copy_up_to(source_.size());
  if (text_.size() > INT32_MAX) throw DataError("a text is longer than the limit of 2,147,483,647 characters");
  return is_changed_;
}

void Rewriting::to_source(std::span<Token> stretches) const {
  if (edits_.empty() || stretches.empty()) return;
  const auto made_end = [](const Edit& edit) { return edit.made.end; };
  auto next = std::ranges::upper_bound(edits_, stretches.front().start, {}, made_end);
  // The stretch of the source that one character came from.
  const auto origin = [&](uint32_t at) {
    while (next != edits_.end() && next->made.end <= at) ++next;
    if (next != edits_.end() && next->made.start <= at) return next->source;
    if (next != edits_.begin()) at += next[-1].source.end - next[-1].made.end;
    return Token{at, at + 1};
  };
  for (Token& stretch : stretches) {
    stretch.start = origin(stretch.start).start;
    stretch.end = origin(stretch.end - 1).end;
  }
}

Token Rewriting::from_source(Token stretch) const {
  const auto made_of = [&](uint32_t at) {
    const auto next = std::ranges::upper_bound(edits_, at, {}, [](const Edit& edit) { return edit.source.end; });
    if (next != edits_.end() && next->source.start <= at) return next->made;
    if (next != edits_.begin()) at += next[-1].made.end - next[-1].source.end;
    return Token{at, at + 1};
  };
  const uint32_t start = stretch.start < stretch.end ? made_of(stretch.start).start : 0;
  return {start, stretch.start < stretch.end ? made_of(stretch.end - 1).end : 0};
}

}  // namespace seqlab
