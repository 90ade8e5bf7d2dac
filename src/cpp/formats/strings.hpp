// A column of UTF-8 strings, laid out as Arrow does it: all the bytes, and where each string starts and the last ends.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace seqlab {

struct StringsView {
  std::span<const int64_t> offsets;
  const char* bytes = nullptr;

  size_t size() const { return offsets.size() - 1; }
  size_t num_bytes() const { return offsets.back() - offsets.front(); }
  std::string_view operator[](size_t row) const { return {bytes + offsets[row], bytes + offsets[row + 1]}; }
};

// Append to `bytes`, then end the string.
struct Strings {
  std::vector<int64_t> offsets{0};
  std::string bytes;

  void end_string() { offsets.push_back(bytes.size()); }
};

}  // namespace seqlab
