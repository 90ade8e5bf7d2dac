#include "python/convert.hpp"

namespace seqlab {

void register_chain(py::module_) {}

}  // namespace seqlab
