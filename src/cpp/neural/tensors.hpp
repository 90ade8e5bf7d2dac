// A network's arrays by name, as a model file holds them.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "base/flat_map.hpp"

namespace seqlab {

// It borrows the arrays. Its methods throw ModelError unless what is asked for is there and is sound.
struct Tensors {
  static constexpr size_t kMaxSize = 4096;  // of a layer

  struct Tensor {
    std::span<const float> values;
    std::vector<size_t> shape;
  };

  std::map<std::string, Tensor> floats;
  std::map<std::string, std::span<const uint64_t>> keys;

  bool has(const std::string& name) const { return floats.contains(name); }

  size_t size(const std::string& name, size_t axis) const {
    require(has(name) && axis < floats.at(name).shape.size(), name);
    const size_t found = floats.at(name).shape[axis];
    require(found >= 1 && found <= 4 * kMaxSize, name);
    return found;
  }

  // No value is so large that a layer's sums could overflow.
  std::span<const float> get(const std::string& name, const std::vector<size_t>& shape) const {
    require(has(name) && floats.at(name).shape == shape, name);
    int faults = 0;
    for (float value : floats.at(name).values) faults |= !(std::abs(value) < 1e6f);
    require(!faults, name);
    return floats.at(name).values;
  }

  std::span<const uint64_t> get_keys(const std::string& name) const {
    require(keys.contains(name), name);
    return keys.at(name);
  }

  // From each key to its place.
  FlatMap index(const std::string& name) const {
    FlatMap places(get_keys(name).size());
    for (uint64_t key : get_keys(name)) require(places.intern(key).second, name);
    return places;
  }

  static void require(bool holds, const std::string& name) {
    if (!holds) throw ModelError("the model is damaged: its network's " + name + " does not fit");
  }
};

}  // namespace seqlab
