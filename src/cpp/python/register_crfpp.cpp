#include <pybind11/stl.h>

#include <map>

#include "crfpp/labeller.hpp"
#include "crfpp/model.hpp"
#include "python/weight_arrays.hpp"

namespace seqlab::crfpp {
namespace {

// Output is handed over at the end of each block, and sooner if a few best paths make it large.
constexpr size_t kMostOutput = 1 << 22;

std::string_view bytes_of(const py::buffer_info& buffer) {
  return {static_cast<const char*>(buffer.ptr), static_cast<size_t>(buffer.size * buffer.itemsize)};
}

template <class Strings>
py::list listed_as_bytes(const Strings& strings) {
  py::list list;
  for (std::string_view string : strings) list.append(py::bytes(string));
  return list;
}

// Holds on to the file.
class OpenModel {
 public:
  explicit OpenModel(const py::buffer& file) : file_(file.request()), model_(bytes_of(file_)) {}

  py::list labels() const { return listed_as_bytes(model_.labels); }
  py::list templates() const { return listed_as_bytes(model_.templates); }
  size_t num_columns() const { return model_.num_columns; }

  // For a Labeller.
  std::shared_ptr<Weights> weights(const std::vector<std::string>& plain_lines, bool has_transition_features) const {
    const BinaryModel::Keyed keyed = model_.keyed(false, plain_lines, has_transition_features);
    WeightArrays<Borrowed> arrays = borrow(keyed.arrays);
    if (!keyed.rows.empty()) arrays.dense = model_.weights;
    return std::make_shared<Weights>(model_.labels.size(), arrays, keyed.rows);
  }

  // For a seqlab model, but not yet sorted by key.
  py::dict arrays(const std::vector<std::string>& plain_lines, bool has_transition_features) const {
    BinaryModel::Keyed keyed = model_.keyed(true, plain_lines, has_transition_features);
    const size_t num_labels = model_.labels.size();
    if (!keyed.rows.empty()) keyed.arrays.dense = pad_rows(model_.weights, num_labels, num_labels, keyed.rows);
    return to_tensors(std::move(keyed.arrays));
  }

 private:
  py::buffer_info file_;
  BinaryModel model_;
};

// Returns how many lines were skipped, and the first of them.
template <class AfterBlock>
py::tuple read_all(DataReader& reader, const py::iterable& blocks, AfterBlock after_block) {
  for (py::handle block : blocks) {
    reader.read(std::string_view(block.cast<py::bytes>()));
    after_block();
  }
  reader.finish();
  after_block();
  return py::make_tuple(reader.num_skipped, reader.first_skipped);
}

// The table, the labels in sorted order, each token's number among them, and the skipped lines.
py::tuple read_training_set(const py::iterable& blocks, size_t width) {
  DataReader reader(width, true, [](DataReader&) {});
  const py::tuple skipped = read_all(reader, blocks, [] {});
  const auto label_of = [&](size_t token) { return reader.row(token).substr(reader.row(token).rfind('\t') + 1); };
  std::map<std::string_view, uint32_t> numbers;
  std::vector<uint32_t> codes(reader.table.num_tokens());
  for (size_t token = 0; token < codes.size(); ++token) numbers[label_of(token)];
  std::vector<std::string_view> labels;
  for (auto& [label, number] : numbers) number = labels.size(), labels.push_back(label);
  for (size_t token = 0; token < codes.size(); ++token) codes[token] = numbers[label_of(token)];
  return py::make_tuple(std::move(reader.table), listed_as_bytes(labels), to_array(std::move(codes)), skipped);
}

Model trained_model(std::vector<std::string> labels, std::vector<std::string> templates,
                    const TemplateFeatures& features, const Table& table, size_t min_count, const Weights& weights) {
  if (labels.size() != weights.num_labels()) throw py::value_error("the labels do not fit the weights");
  Model model;
  model.labels = std::move(labels), model.templates = std::move(templates);
  model.num_columns = features.width();
  model.add_attributes(features, table, min_count, weights);
  return model;
}

// A labeller, with the width of the data that it needs.
class PythonLabeller {
 public:
  PythonLabeller(const TemplateFeatures& features, const Weights& weights, std::vector<std::string> labels,
                 size_t n_best, int verbosity, double cost_factor)
      : width_(features.width()),
        labeller_(features, weights, checked(std::move(labels), weights), {n_best, verbosity, cost_factor},
                  check_signals) {}

  py::tuple label(const py::iterable& blocks, const py::function& write) {
    std::string out;
    const auto hand_over = [&] {
      if (!out.empty()) write(py::bytes(out));
      out.clear();
      check_signals();
    };
    DataReader reader(width_, false, [&](DataReader& full) {
      labeller_.label(full, out);
      full.clear();
      if (out.size() > kMostOutput) hand_over();
    });
    return read_all(reader, blocks, hand_over);
  }

 private:
  static std::vector<std::string> checked(std::vector<std::string> labels, const Weights& weights) {
    if (labels.size() != weights.num_labels()) throw py::value_error("the labels do not fit the weights");
    return labels;
  }

  size_t width_;
  Labeller labeller_;
};

}  // namespace

void register_crfpp(py::module_ module) {
  module.def("read_training_set", read_training_set);
  py::class_<Model>(module, "Model")
      .def(py::init(&trained_model))
      .def_static("from_text", [](const py::buffer& file) { return Model::from_text(bytes_of(file.request())); })
      .def("binary_file", [](const Model& model) { return py::bytes(model.binary_file()); })
      .def("text_file", [](const Model& model) { return py::bytes(model.text_file()); });
  py::class_<OpenModel>(module, "BinaryModel")
      .def(py::init<const py::buffer&>())
      .def_property_readonly("labels", &OpenModel::labels)
      .def_property_readonly("templates", &OpenModel::templates)
      .def_property_readonly("num_columns", &OpenModel::num_columns)
      .def("weights", &OpenModel::weights)
      .def("arrays", &OpenModel::arrays);
  py::class_<PythonLabeller>(module, "Labeller")
      .def(py::init<const TemplateFeatures&, const Weights&, std::vector<std::string>, size_t, int, double>(),
           py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
      .def("label", &PythonLabeller::label);
}

}  // namespace seqlab::crfpp
