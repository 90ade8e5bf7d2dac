// The `index:value` fields that SVM^hmm's data and models are made of.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "base/read_number.hpp"

namespace seqlab::svm_hmm {

constexpr uint32_t kMaxFeature = 99'999'999;

// A feature's key is its number times an odd constant, which spreads numbers evenly and can be undone.
inline uint64_t key_of(uint32_t feature) { return feature * uint64_t{0x9e3779b97f4a7c15}; }
inline uint32_t feature_of(uint64_t key) { return key * uint64_t{0xf1de83e19937733d}; }

// Reads text that ends with a line end, after which kPadding more bytes can be read.
struct Cursor {
  static constexpr size_t kPadding = 16;

  const char *at, *end;

  static bool is_blank(char c) { return c == ' ' || c == '\t'; }
  static bool ends_fields(char c) { return c == '\n' || c == '\r' || c == '#'; }
  bool at_boundary() const { return is_blank(*at) || ends_fields(*at); }

  // Moves to the line's next field. Returns false if there is none.
  bool next_field() {
    while (is_blank(*at)) ++at;
    return !ends_fields(*at);
  }

  bool skip(char c) { return *at == c && ++at; }

  // Digits. A number too large for the result comes out as its highest value.
  bool integer(uint64_t& number) {
    // Numbers differ in length, so a loop over digits would be mispredicted. These are converted eight at once.
    uint64_t digits;
    std::memcpy(&digits, at, 8);
    digits ^= 0x3030303030303030;
    const int size = std::countr_zero((digits | (digits + 0x7676767676767676)) & 0x8080808080808080) / 8;
    if (size == 0) return false;
    if (size == 8) {
      number = UINT64_MAX;
      at = std::from_chars(at, end, number).ptr;
      return true;
    }
    digits <<= 64 - 8 * size;
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    number = (digits * 10000 + (digits >> 32)) & 0xffffffff;
    at += size;
    return true;
  }

  // A finite number that fills the rest of the field.
  bool real(float& value) {
    if (at[0] == '1' && (at[1] == ' ' || at[1] == '\n')) return value = 1, ++at;
    skip('+');
    double wide = NAN;
    const auto [after, error] = read_number(at, end, wide);
    const bool too_small = error == std::errc::result_out_of_range && std::find(at + 1, after, '-') != after;
    if (too_small) wide = 0;
    at = after;
    if (!(std::abs(wide) < 3.4e38)) return false;
    value = wide;
    return at_boundary();
  }
};

static_assert(std::endian::native == std::endian::little);

}  // namespace seqlab::svm_hmm
