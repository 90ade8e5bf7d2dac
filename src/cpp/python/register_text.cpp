#include "python/convert.hpp"

namespace seqlab {

void register_text(py::module_) {}

}  // namespace seqlab
