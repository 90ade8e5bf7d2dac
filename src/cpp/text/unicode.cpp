#include "text/unicode.hpp"

namespace seqlab::unicode_table {

using enum CharKind;

#include "text/unicode_table.inc"

}  // namespace seqlab::unicode_table
