#include "python/convert.hpp"

namespace seqlab {

void register_columns(py::module_) {}

}  // namespace seqlab
