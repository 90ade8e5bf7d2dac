// The second step of normalising: a ruled line becomes white space, and a blank to fill in one dash.
#pragma once

#include "text/normalizer.hpp"

namespace seqlab {

void blank_ruled_lines(Chars text, const Survey& survey, Rewriting& out);

}  // namespace seqlab
