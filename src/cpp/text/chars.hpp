// Text as the rules read it: by place, with a line break standing for all that lies outside.
#pragma once

#include <cstddef>
#include <string_view>

#include "text/table.hpp"
#include "text/unicode.hpp"

namespace seqlab {

using Place = std::ptrdiff_t;

inline Token token_of(Place start, Place end) { return {static_cast<uint32_t>(start), static_cast<uint32_t>(end)}; }

class Chars {
 public:
  Chars() = default;
  Chars(const char32_t* data, size_t size) : data_(data), size_(size) {}
  explicit Chars(const Text& text) : Chars(text.data(), text.size()) {}

  const char32_t* data() const { return data_; }
  Place size() const { return size_; }
  char32_t operator[](Place at) const { return static_cast<size_t>(at) < size_ ? data_[at] : U'\n'; }
  std::u32string_view slice(Place start, Place end) const { return {data_ + start, data_ + end}; }

  CharKind kind(Place at) const { return char_kind((*this)[at]); }
  bool space(Place at) const { return kind(at) == CharKind::space; }
  bool newline(Place at) const { return kind(at) == CharKind::newline; }
  bool blank(Place at) const { return is_blank(kind(at)); }
  bool visible(Place at) const { return !blank(at); }
  bool upper(Place at) const { return kind(at) == CharKind::upper; }
  bool lower(Place at) const { return kind(at) == CharKind::lower; }
  bool digit(Place at) const { return kind(at) == CharKind::digit; }
  bool letter(Place at) const { return is_letter(kind(at)) || kind(at) == CharKind::mark; }
  bool alphanumeric(Place at) const { return letter(at) || digit(at); }

  // Where the run of characters that pass `test` ends, or starts. The limit keeps the rules' time linear.
  template <bool (Chars::*test)(Place) const>
  Place run_end(Place start, Place limit = kLongestRun) const {
    Place at = start;
    while (at - start < limit && (this->*test)(at)) ++at;
    return at;
  }
  template <bool (Chars::*test)(Place) const>
  Place run_start(Place end, Place limit = kLongestRun) const {
    Place at = end;
    while (end - at < limit && (this->*test)(at - 1)) --at;
    return at;
  }

  Place word_start(Place end) const { return run_start<&Chars::letter>(end); }
  Place word_end(Place start) const { return run_end<&Chars::letter>(start); }
  Place number_start(Place end) const { return run_start<&Chars::digit>(end); }
  Place number_end(Place start) const { return run_end<&Chars::digit>(start); }

 private:
  static constexpr Place kLongestRun = 24;

  const char32_t* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace seqlab
