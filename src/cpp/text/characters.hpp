// The first step of normalising: escapes, look-alikes and invisible characters become what a person sees.
#pragma once

#include "text/normalizer.hpp"

namespace seqlab {

inline bool may_begin_escape(char32_t c) { return c == U'&' || c == U'<' || c == U'\\'; }

// A soft hyphen stays only before a line break, where it shows.
constexpr char32_t kSoftHyphen = 0xad;

void read_characters(Chars text, const Survey& survey, Rewriting& out);

}  // namespace seqlab
