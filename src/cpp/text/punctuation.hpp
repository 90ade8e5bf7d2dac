// The parts that punctuation plays at the edges of sentences.
#pragma once

#include <cstddef>

namespace seqlab {

template <size_t size>
constexpr bool is_one_of(char32_t c, const char32_t (&choices)[size]) {
  bool found = false;
  for (size_t at = 0; at + 1 < size; ++at) found |= c == choices[at];
  return found;
}

constexpr bool is_ascii_stop(char32_t c) { return is_one_of(c, U".?!"); }

// The stops of scripts that use them for nothing else: CJK, Devanagari, Arabic, Urdu, Armenian, Ethiopic,
// Burmese and Khmer. They need no blank after them.
constexpr bool is_sure_stop(char32_t c) { return c > 127 && is_one_of(c, U"。｡！？।॥\u061F\u06D4։።፧။។"); }

constexpr bool is_stop(char32_t c) { return is_ascii_stop(c) || c == U'…' || is_sure_stop(c); }

constexpr bool is_closing_bracket(char32_t c) { return c < 128 ? is_one_of(c, U")]}") : is_one_of(c, U"»”）」』】》"); }

// Quotes that look the same at both ends close a sentence only if they touch its stop.
constexpr bool is_closer(char32_t c) { return is_one_of(c, U"\"'") || is_closing_bracket(c); }

constexpr bool is_opener(char32_t c) { return c < 128 ? is_one_of(c, U"([\"'`") : is_one_of(c, U"¿¡«“„"); }

}  // namespace seqlab
