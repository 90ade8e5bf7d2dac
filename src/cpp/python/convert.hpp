// Conversions between Python's values and the core's, shared by the bindings.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <span>
#include <string>

#include "base/errors.hpp"
#include "text/table.hpp"

namespace seqlab {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> view(const Array<T>& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

// An array that takes over the values' memory.
template <class Vector>
py::array_t<typename Vector::value_type> to_array(Vector values) {
  auto* owned = new Vector(std::move(values));
  py::capsule owner(owned, [](void* pointer) { delete static_cast<Vector*>(pointer); });
  return py::array_t<typename Vector::value_type>(owned->size(), owned->data(), owner);
}

// Takes over what a function of the C API has made, or throws its error.
inline py::object checked(PyObject* made) {
  if (!made) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(made);
}

// Lone surrogates are allowed.
inline py::str to_str(std::u32string_view characters) {
  PyObject* text = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, characters.data(), characters.size());
  if (!text) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(text);
}

// The characters of a str, readable without the GIL for as long as the str lives.
class BorrowedText {
 public:
  static constexpr size_t kMaxSize = INT32_MAX;

  explicit BorrowedText(py::handle text) {
    if (!PyUnicode_Check(text.ptr())) {
      throw py::type_error(std::string("expected a str, not ") + Py_TYPE(text.ptr())->tp_name);
    }
    size_ = PyUnicode_IS_COMPACT(text.ptr()) ? PyUnicode_GET_LENGTH(text.ptr()) : PyUnicode_GetLength(text.ptr());
    if (size_ > kMaxSize) throw DataError("a text is longer than the limit of 2,147,483,647 characters");
    data_ = PyUnicode_DATA(text.ptr());
    width_ = PyUnicode_KIND(text.ptr());
  }

  size_t size() const { return size_; }

  // Calls use(std::span<const Char>) with whichever of the three character types the str holds.
  template <class Use>
  decltype(auto) visit(Use&& use) const {
    if (width_ == 1) return use(std::span(static_cast<const uint8_t*>(data_), size_));
    if (width_ == 2) return use(std::span(static_cast<const uint16_t*>(data_), size_));
    return use(std::span(static_cast<const uint32_t*>(data_), size_));
  }

  void append_to(Text& text) const {
    const size_t at = text.size();
    text.resize(at + size_);
    visit([&](auto chars) { std::copy(chars.begin(), chars.end(), text.data() + at); });
  }

 private:
  const void* data_;
  size_t size_;
  int width_;
};

// For ThreadPool: lets Ctrl-C end a job that runs without the GIL.
inline void check_signals() {
  py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace seqlab
