#include <pybind11/stl.h>

#include "base/thread_pool.hpp"
#include "python/named_dataset.hpp"
#include "tagger/predictor.hpp"

namespace seqlab {
namespace {

// In features. Training's batches are used while the objects that they name are still in the cache.
constexpr size_t kTrainingBatch = 1 << 11, kPredictionBatch = 1 << 16;

// The dataset, the size of each sequence, the width of any matrices, and the features' keys and names.
py::tuple read_dataset(const py::iterable& sequences, bool keep_zeros) {
  FeatureReader reader(sequences, {.keep_names = true, .keep_zeros = keep_zeros});
  NamedDataset read;
  std::vector<size_t> sizes;
  while (reader.read(kTrainingBatch)) {
    read.add(reader);
    for (size_t at = 0; at < reader.batch().num_sequences(); ++at) sizes.push_back(reader.batch().sequence_size(at));
  }
  read.data.features.numbers = FlatMap();
  const py::tuple named = py::make_tuple(to_array(read.data.features.keys), to_array(std::move(read.names)),
                                         to_array(std::move(read.name_sizes)));
  return py::make_tuple(std::move(read.data), sizes, reader.width(), named);
}

// A predictor with the Python objects that its results share.
class PythonPredictor {
 public:
  PythonPredictor(std::shared_ptr<Weights> weights, py::tuple labels, std::optional<size_t> width)
      : predictor_(std::move(weights)), labels_(std::move(labels)), width_(width) {
    if (labels_.size() != predictor_.num_labels()) throw py::value_error("the labels do not fit the weights");
  }

  py::list predict(const py::iterable& sequences, size_t threads) const {
    return run(sequences, threads, &Predictor::labels, 1,
               [&](const Label* labels, size_t size) { return labels_named(labels_, {labels, size}); });
  }

  py::list emissions(const py::iterable& sequences, size_t threads) const {
    const size_t num_labels = predictor_.num_labels();
    return run(sequences, threads, &Predictor::emissions, num_labels,
               [&](const float* scores, size_t size) { return py::array_t<float>({size, num_labels}, scores); });
  }

 private:
  template <class T>
  using Method = void (Predictor::*)(const KeyedSequences&, size_t, Predictor::Scratch&, T*) const;

  // Reads a batch, runs `method` on its sequences without the GIL, and lists convert(result, size) for each.
  template <class T, class Convert>
  py::list run(const py::iterable& sequences, size_t threads, Method<T> method, size_t per_token,
               Convert convert) const {
    FeatureReader reader(sequences, {.width = width_});
    const KeyedSequences& batch = reader.batch();
    std::vector<Predictor::Scratch> scratch;
    Buffer<T> found;
    py::list results;
    while (reader.read(kPredictionBatch * (threads == 1 ? 1 : 4 * threads))) {
      {
        py::gil_scoped_release released;
        found.resize(batch.num_tokens() * per_token);
        ThreadPool pool(std::min(threads, batch.num_sequences()), check_signals);
        scratch.resize(pool.size());
        pool.run(batch.num_sequences(), [&](size_t sequence, size_t thread) {
          try {
            (predictor_.*method)(batch, sequence, scratch[thread], found.data());
          } catch (const DataError& error) {
            throw DataError("sequence " + std::to_string(reader.first_sequence() + sequence) + ", " + error.what());
          }
        });
      }
      for (size_t at = 0; at < batch.num_sequences(); ++at) {
        results.append(convert(found.data() + batch.sequence_starts[at] * per_token, batch.sequence_size(at)));
      }
    }
    return results;
  }

  Predictor predictor_;
  py::tuple labels_;
  std::optional<size_t> width_;
};

}  // namespace

void register_estimator(py::module_ module) {
  module.def("read_dataset", read_dataset);
  py::class_<PythonPredictor>(module, "Predictor")
      .def(py::init<std::shared_ptr<Weights>, py::tuple, std::optional<size_t>>())
      .def("predict", &PythonPredictor::predict)
      .def("emissions", &PythonPredictor::emissions);
}

}  // namespace seqlab
