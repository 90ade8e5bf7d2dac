// The names of a linear model's arrays in Python and in model files.
#pragma once

#include "learn/layout.hpp"
#include "python/convert.hpp"

namespace seqlab {

// Calls visit(name, array) for each member of a WeightArrays.
template <class Arrays, class Visit>
void for_each_array(Arrays& arrays, Visit visit) {
  visit("dense_keys", arrays.dense_keys);
  visit("dense", arrays.dense);
  visit("sparse_keys", arrays.sparse_keys);
  visit("sparse_sizes", arrays.sparse_sizes);
  visit("sparse_labels", arrays.sparse_labels);
  visit("sparse", arrays.sparse);
  visit("transition_feature_keys", arrays.transition_feature_keys);
  visit("transition_features", arrays.transition_features);
  visit("transitions", arrays.transitions);
}

// A model's arrays, readable without the GIL for as long as this lives.
class BorrowedArrays {
 public:
  explicit BorrowedArrays(const py::dict& tensors) {
    for_each_array(arrays, [&]<class T>(const char* name, std::span<const T>& array) {
      if (!tensors.contains(name) || !Array<T>::check_(tensors[name])) {
        throw ModelError(std::string("the model is damaged: its array '") + name + "' is missing or of the wrong type");
      }
      array = view(py::reinterpret_borrow<Array<T>>(held_.emplace_back(tensors[name])));
    });
  }

  WeightArrays<Borrowed> arrays;

 private:
  std::vector<py::object> held_;
};

inline py::dict to_tensors(WeightArrays<Owned> arrays) {
  py::dict tensors;
  for_each_array(arrays, [&](const char* name, auto& array) { tensors[name] = to_array(std::move(array)); });
  return tensors;
}

inline WeightArrays<Borrowed> borrow(const WeightArrays<Owned>& a) {
  return {a.dense_keys,
          a.dense,
          a.sparse_keys,
          a.sparse_sizes,
          a.sparse_labels,
          a.sparse,
          a.transition_feature_keys,
          a.transition_features,
          a.transitions};
}

// Weights under training as a model's arrays, by name.
inline py::dict extracted(const Layout& layout, const Dataset& data, const float* weights, float negligible) {
  WeightArrays<Owned> arrays;
  {
    py::gil_scoped_release released;
    arrays = layout.extract(data, weights, negligible);
  }
  return to_tensors(std::move(arrays));
}

}  // namespace seqlab
