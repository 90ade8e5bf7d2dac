// Notes whose words are not there to be read, so that no identifier in them could be found.
#pragma once

#include "text/chars.hpp"

namespace seqlab {

bool has_rtf(Chars text);

// Whether it is all base64, or has a long stretch of it that is no part of a URL.
bool has_base64(Chars text);

}  // namespace seqlab
