// Little-endian numbers at any alignment, as other tools' model files hold them.
#pragma once

#include <bit>
#include <cstring>
#include <string>

#include "base/errors.hpp"

namespace seqlab {

static_assert(std::endian::native == std::endian::little);

template <class Number>
Number number_at(const char* place) {
  Number number;
  std::memcpy(&number, place, sizeof number);
  return number;
}

// Writes the numbers one after another, and returns the place after them.
template <class... Numbers>
char* put_numbers(char* place, Numbers... numbers) {
  ((std::memcpy(place, &numbers, sizeof numbers), place += sizeof numbers), ...);
  return place;
}

inline void require_intact(bool holds, const char* fault) {
  if (!holds) throw ModelError(std::string("the model is damaged: ") + fault);
}

}  // namespace seqlab
