// seqlab/chain/batch.py checks shapes and types before they come here; the core checks the values.
#include <pybind11/stl.h>

#include <cmath>
#include <optional>

#include "chain/batch.hpp"
#include "python/objects.hpp"

namespace seqlab {
namespace {

// The array's last axes, after `skipped` leading ones.
StridedScores strided(const py::array& array, py::ssize_t skipped) {
  StridedScores scores{static_cast<const char*>(array.data()), {}, array.itemsize() == sizeof(double)};
  std::copy_backward(array.strides() + skipped, array.strides() + array.ndim(), scores.strides.end());
  return scores;
}

// One array of `stacked_ndim` axes stacks the sequences' scores. Otherwise each has its own, or all share
// one.
StridedScores scores_of(size_t index, const std::vector<py::array>& arrays, py::ssize_t stacked_ndim) {
  const py::array& array = arrays[arrays.size() == 1 ? 0 : index];
  if (array.ndim() != stacked_ndim) return strided(array, 0);
  StridedScores scores = strided(array, 1);
  scores.data += static_cast<ptrdiff_t>(index) * array.strides(0);
  return scores;
}

template <class T>
const T* row_of(const std::optional<Array<T>>& array, size_t offset) {
  return array ? array->data() + offset : nullptr;
}

// A Batch, and the arrays that it borrows.
class BoundBatch {
 public:
  BoundBatch(std::vector<py::array> emissions, std::vector<py::array> transitions, const std::vector<size_t>& lengths,
             std::vector<size_t> first_rows, size_t num_labels, std::optional<Array<int64_t>> pinned,
             std::optional<Array<uint8_t>> allowed, std::optional<Array<int64_t>> gold,
             std::optional<Array<float>> cost, size_t threads)
      : batch_{{}, std::move(first_rows), num_labels, row_of(cost, 0), threads, check_signals},
        borrowed_(py::make_tuple(emissions, transitions, pinned, allowed, gold, cost)) {
    batch_.sequences.reserve(lengths.size());
    for (size_t index = 0; index < lengths.size(); ++index) {
      const size_t row = batch_.first_rows[index];
      const bool per_token = transitions[transitions.size() == 1 ? 0 : index].ndim() > 2;
      StridedScores scores = scores_of(index, emissions, 3);
      // A lone array of [row][label] holds the sequences end to end.
      if (emissions.size() == 1 && emissions[0].ndim() == 2)
        scores.data += static_cast<ptrdiff_t>(row) * scores.strides[1];
      batch_.sequences.push_back({lengths[index], scores, scores_of(index, transitions, 4), per_token,
                                  row_of(pinned, row), row_of(allowed, row * num_labels), row_of(gold, row)});
    }
  }

  // Calls a method of the batch without the GIL.
  template <class Method, class... Arguments>
  auto call(Method method, const Arguments&... arguments) const {
    py::gil_scoped_release released;
    return (batch_.*method)(arguments...);
  }

  size_t num_labels() const { return batch_.num_labels; }

 private:
  Batch batch_;
  py::tuple borrowed_;
};

template <class... Outputs>
auto filling(void (Batch::*method)(Outputs*...) const) {
  return
      [method](const BoundBatch& batch, Array<Outputs>... outputs) { batch.call(method, outputs.mutable_data()...); };
}

py::list n_best_paths(const BoundBatch& batch, size_t count) {
  py::list sequences;
  for (const std::vector<ScoredPath>& found : batch.call(&Batch::n_best, count)) {
    py::list paths;
    for (const ScoredPath& path : found) {
      Array<int64_t> labels(path.labels.size());
      std::ranges::copy(path.labels, labels.mutable_data());
      paths.append(py::make_tuple(labels, path.score));
    }
    sequences.append(paths);
  }
  return sequences;
}

// Python's search for cycles would pass over a large result again and again as it grows. Keep the GIL meanwhile.
class PausedCollector {
 public:
  PausedCollector() : was_enabled_(PyGC_Disable()) {}
  ~PausedCollector() {
    if (was_enabled_) PyGC_Enable();
  }

 private:
  bool was_enabled_;
};

// For each sequence, its best paths as (names of the labels, probability, score), in tuples of the class `labelling`.
py::list labellings(const BoundBatch& batch, size_t count, const py::tuple& names, const py::type& labelling) {
  auto* type = reinterpret_cast<PyTypeObject*>(labelling.ptr());
  if (names.size() != batch.num_labels() || !PyType_IsSubtype(type, &PyTuple_Type)) {
    throw py::value_error("each label needs a name, and a labelling must be a tuple");
  }
  const std::vector<std::vector<ScoredPath>> found = batch.call(&Batch::n_best, count);
  std::vector<double> totals(found.size());
  batch.call(&Batch::log_partition, totals.data());
  const PausedCollector paused;
  return make_list(found.size(), [&](size_t sequence) {
    return make_list(found[sequence].size(), [&](size_t rank) {
      const ScoredPath& path = found[sequence][rank];
      const double probability = std::exp(std::min(path.score - totals[sequence], 0.0));  // rounding could pass 1
      py::object made = checked(type->tp_alloc(type, 3));
      PyTuple_SET_ITEM(made.ptr(), 0, labels_named(names, path.labels).release().ptr());
      PyTuple_SET_ITEM(made.ptr(), 1, py::float_(probability).release().ptr());
      PyTuple_SET_ITEM(made.ptr(), 2, py::float_(path.score).release().ptr());
      return made;
    });
  });
}

using SpanTuple = std::tuple<size_t, std::vector<Label>, std::optional<Label>>;

std::vector<std::vector<double>> span_probabilities(const BoundBatch& batch,
                                                    const std::vector<std::vector<SpanTuple>>& spans) {
  std::vector<std::vector<SpanQuery>> queries(spans.size());
  for (size_t index = 0; index < spans.size(); ++index) {
    for (const auto& [start, labels, not_next] : spans[index])
      queries[index].push_back({start, labels, not_next.value_or(kNoLabel)});
  }
  return batch.call(&Batch::span_probabilities, queries);
}

}  // namespace

void register_chain(py::module_ module) {
  py::class_<BoundBatch>(module, "Batch")
      .def(py::init<std::vector<py::array>, std::vector<py::array>, const std::vector<size_t>&, std::vector<size_t>,
                    size_t, std::optional<Array<int64_t>>, std::optional<Array<uint8_t>>, std::optional<Array<int64_t>>,
                    std::optional<Array<float>>, size_t>())
      .def("viterbi", filling(&Batch::viterbi))
      .def("n_best", n_best_paths)
      .def("labellings", labellings)
      .def("log_partition", filling(&Batch::log_partition))
      .def("marginals", filling(&Batch::marginals))
      .def("pair_marginals", filling(&Batch::pair_marginals))
      .def("transition_counts", filling(&Batch::transition_counts))
      .def("log_likelihood", filling(&Batch::log_likelihood))
      .def("span_probabilities", span_probabilities)
      .def("count_fallbacks", [](const BoundBatch& batch) { return batch.call(&Batch::count_fallbacks); });
}

}  // namespace seqlab
