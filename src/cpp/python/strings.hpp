// Columns of UTF-8 in Arrow's layout, from Python and back.
#pragma once

#include "formats/strings.hpp"
#include "python/convert.hpp"

namespace seqlab {

using Bytes = Array<uint8_t>;
using GivenStrings = std::pair<Array<int64_t>, Bytes>;

inline std::string_view bytes_of(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), static_cast<size_t>(bytes.size())};
}

inline StringsView strings_of(const GivenStrings& given) {
  const auto offsets = view(given.first);
  if (offsets.empty() || offsets.front() < 0 || offsets.back() > given.second.size() ||
      !std::ranges::is_sorted(offsets)) {
    throw DataError("a column of strings is damaged: its offsets do not fit its bytes");
  }
  return {offsets, bytes_of(given.second).data()};
}

inline py::object to_bytes(std::string bytes) { return to_array(std::move(bytes)).view("uint8"); }

inline py::tuple to_python(Strings strings) {
  return py::make_tuple(to_array(std::move(strings.offsets)), to_bytes(std::move(strings.bytes)));
}

}  // namespace seqlab
