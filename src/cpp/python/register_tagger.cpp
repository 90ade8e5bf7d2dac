// Tagging a batch, and the views of the table of spans that it gives.
#include <pybind11/stl.h>

#include <cmath>

#include "formats/utf8.hpp"
#include "python/objects.hpp"
#include "python/spans.hpp"
#include "python/strings.hpp"
#include "tagger/tagger.hpp"

namespace seqlab {
namespace {

class StrBatch final : public TextBatch {
 public:
  explicit StrBatch(const py::tuple& texts) : texts_(texts.begin(), texts.end()) {}

  size_t size() const override { return texts_.size(); }
  size_t length(size_t index) const override { return texts_[index].size(); }
  void read(size_t index, Text& empty) const override { texts_[index].append_to(empty); }

 private:
  std::vector<BorrowedText> texts_;
};

class Utf8Batch final : public TextBatch {
 public:
  explicit Utf8Batch(const GivenStrings& texts) : texts_(strings_of(texts)) {}

  size_t size() const override { return texts_.size(); }
  size_t length(size_t index) const override { return texts_[index].size(); }
  void read(size_t index, Text& empty) const override {
    if (length(index) > BorrowedText::kMaxSize) throw DataError("a text is longer than the limit of 2 GB");
    if (!decode_utf8(texts_[index], empty)) throw DataError("a text is not UTF-8");
  }

 private:
  StringsView texts_;
};

template <class Batch, class Given>
Decoded tag_batch(const Tagger& tagger, const Given& given, size_t threads, bool confidence, float threshold) {
  const Batch texts(given);
  py::gil_scoped_release released;
  return tagger.tag(texts, {.confidence = confidence, .threshold = threshold}, {threads, check_signals});
}

using GivenPins = std::vector<std::vector<std::tuple<uint32_t, uint32_t, std::optional<uint32_t>>>>;

Decoded tag_tables(const Tagger& tagger, const std::vector<const Table*>& tables, size_t threads, bool labels,
                   bool spans, bool confidence, float threshold, const GivenPins& given) {
  std::vector<std::vector<RowSpan>> pins(given.size());
  for (size_t at = 0; at < given.size(); ++at) {
    for (uint32_t done = 0; const auto& [first, stop, type] : given[at]) {
      if (first < std::exchange(done, stop) || first >= stop) throw py::value_error("the pins must be in order");
      pins[at].push_back({first, stop, type.value_or(Role::kOutside)});
    }
  }
  py::gil_scoped_release released;
  return tagger.tag(tables, pins, {labels, spans, confidence, threshold}, {threads, check_signals});
}

std::vector<Table> split_texts(const Tagger& tagger, const py::tuple& given) {
  const StrBatch texts(given);
  py::gil_scoped_release released;
  std::vector<Table> tables;
  for (size_t index = 0; index < texts.size(); ++index) tables.push_back(tagger.split(texts, index));
  return tables;
}

// The labels by name, in lists of these sizes.
py::list label_lists(const Decoded& decoded, const py::tuple& names, const std::vector<size_t>& sizes) {
  std::span<const Label> left = decoded.labels;
  if (!left.empty() && std::ranges::max(left) >= names.size()) throw py::index_error("a label has no name");
  return make_list(sizes.size(), [&](size_t at) {
    if (sizes[at] > left.size()) throw py::index_error("there are not so many labels");
    return labels_named(names, std::exchange(left, left.subspan(sizes[at])).first(sizes[at]));
  });
}

template <class T, class Field>
py::array_t<T> column_of(const SpanTable& rows, Field SpanRow::* field) {
  py::array_t<T> column(rows.size());
  std::ranges::transform(rows, column.mutable_data(), [&](const SpanRow& row) { return row.*field; });
  return column;
}

py::tuple span_columns(const Decoded& decoded) {
  const SpanTable& rows = decoded.spans;
  return py::make_tuple(column_of<int64_t>(rows, &SpanRow::document), column_of<int32_t>(rows, &SpanRow::start),
                        column_of<int32_t>(rows, &SpanRow::end), column_of<int32_t>(rows, &SpanRow::type),
                        column_of<double>(rows, &SpanRow::confidence));
}

// Shows a table of spans as a list of Span objects for each text.
class SpanLists {
 public:
  explicit SpanLists(py::tuple types) : types_(std::move(types)) {}

  py::list of(std::span<const SpanRow> rows, const py::tuple& texts) const {
    return make_list(texts.size(), [&](size_t index) {
      const size_t count = std::ranges::find_if(rows, [&](auto& row) { return row.document != index; }) - rows.begin();
      const auto own = std::exchange(rows, rows.subspan(count));
      const py::handle text = PyTuple_GET_ITEM(texts.ptr(), index);
      return make_list(count, [&](size_t at) {
        const SpanRow& row = own[at];
        if (row.type >= types_.size()) throw py::index_error("a type has no name");
        return make_span_(text, row.start, row.end, PyTuple_GET_ITEM(types_.ptr(), row.type),
                          std::isnan(row.confidence) ? std::nullopt : std::optional<double>(row.confidence));
      });
    });
  }

 private:
  py::tuple types_;
  SpanMaker make_span_;
};

}  // namespace

void register_tagger(py::module_ module) {
  py::class_<Decoded>(module, "Decoded").def("labels", label_lists).def("columns", span_columns);
  py::class_<Tagger>(module, "Tagger")
      .def(py::init([](const Tokenizer& tokenizer, const Array<uint64_t>& no_breaks, std::shared_ptr<Layer> layer) {
        return std::make_unique<Tagger>(tokenizer, view(no_breaks), std::move(layer));
      }))
      .def("split", split_texts)
      .def("tag_texts", tag_batch<StrBatch, py::tuple>)
      .def("tag_strings", tag_batch<Utf8Batch, GivenStrings>)
      .def("tag_tables", tag_tables);
  py::class_<SpanLists>(module, "SpanLists")
      .def(py::init<py::tuple>())
      .def("spans", [](const SpanLists& lists, const Decoded& decoded,
                       const py::tuple& texts) { return lists.of(decoded.spans, texts); })
      .def("uncertain", [](const SpanLists& lists, const Decoded& decoded,
                           const py::tuple& texts) { return lists.of(decoded.uncertain, texts); })
      // Tagging and showing in one call spares a short text a tenth of its time.
      .def("tag",
           [](const SpanLists& lists, const Tagger& tagger, const py::tuple& texts, size_t threads, bool confidence) {
             return lists.of(tag_batch<StrBatch>(tagger, texts, threads, confidence, Wanted().threshold).spans, texts);
           });
}

}  // namespace seqlab
