// Reads and makes Python's lists and strings through the C API, which is several times faster than pybind11's casts.
#pragma once

#include "python/convert.hpp"

namespace seqlab {

inline py::object owned(py::handle borrowed) { return py::reinterpret_borrow<py::object>(borrowed); }

// An attribute's name, for many look-ups.
inline py::object interned(const char* name) { return checked(PyUnicode_InternFromString(name)); }

template <class Make>
py::list make_list(size_t size, Make&& make) {
  py::list list(size);
  for (size_t index = 0; index < size; ++index) {
    PyList_SET_ITEM(list.ptr(), index, py::object(make(index)).release().ptr());
  }
  return list;
}

// The names of these labels. `names` has one for each label of the model.
inline py::list labels_named(const py::tuple& names, std::span<const uint32_t> labels) {
  return make_list(labels.size(), [&](size_t at) { return owned(PyTuple_GET_ITEM(names.ptr(), labels[at])); });
}

}  // namespace seqlab
