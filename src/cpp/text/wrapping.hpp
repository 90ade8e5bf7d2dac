// The last step of normalising: it undoes hyphens at the ends of lines, narrow wrapping and double spacing.
#pragma once

#include "text/normalizer.hpp"

namespace seqlab {

void unwrap_lines(Chars text, const Survey& survey, Rewriting& out);

}  // namespace seqlab
