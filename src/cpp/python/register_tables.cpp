// Columns of UTF-8 in Arrow's layout: tagging them, and reading and writing the files that hold them.
#include <pybind11/stl.h>

#include "formats/csv_rows.hpp"
#include "formats/json_reader.hpp"
#include "formats/json_writer.hpp"
#include "formats/utf8.hpp"
#include "python/workers.hpp"

namespace seqlab {
namespace {

using Bytes = Array<uint8_t>;
using GivenStrings = std::pair<Array<int64_t>, Bytes>;
using GivenNotes = std::tuple<GivenStrings, Array<bool>, GivenStrings, GivenStrings, GivenStrings>;
using GivenSpans =
    std::tuple<Array<int64_t>, Array<int32_t>, Array<int32_t>, Array<int32_t>, GivenStrings, Array<double>>;

constexpr size_t kBytesPerTask = 16384;

std::string_view bytes_of(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), static_cast<size_t>(bytes.size())};
}

StringsView strings_of(const GivenStrings& given) {
  const auto offsets = view(given.first);
  if (offsets.empty() || offsets.front() < 0 || offsets.back() > given.second.size() ||
      !std::ranges::is_sorted(offsets)) {
    throw DataError("a column of strings is damaged: its offsets do not fit its bytes");
  }
  return {offsets, bytes_of(given.second).data()};
}

py::object to_bytes(std::string bytes) { return to_array(std::move(bytes)).view("uint8"); }

py::tuple to_python(Strings strings) {
  return py::make_tuple(to_array(std::move(strings.offsets)), to_bytes(std::move(strings.bytes)));
}

template <class Work>
auto without_gil(Work work) {
  py::gil_scoped_release released;
  return work();
}

// The spans of a run of rows.
struct Run {
  size_t first_row, end_row;
  std::vector<FoundSpan> spans{};
  std::vector<int64_t> rows{};
  Strings texts{};
};

void tag_run(Tagger::Worker& worker, const StringsView& texts, bool confidence, Team* polled, Run& run) {
  for (size_t row = run.first_row; row < run.end_row; ++row) {
    if (texts[row].size() > BorrowedText::kMaxSize) throw DataError("a text is longer than the limit of 2 GB");
    if (!decode_utf8(texts[row], worker.new_text())) throw DataError("a text is not UTF-8");
    const Table& table = worker.split_text();
    worker.tag(table, 0, table.sentence_ends.size(), {nullptr, &run.spans, confidence}, polled);
    for (const FoundSpan& span : std::span(run.spans).subspan(run.rows.size())) {
      for (uint32_t at = span.start; at < span.end; ++at) append_utf8(table.words_as_given().text[at], run.texts.bytes);
      run.texts.end_string();
    }
    run.rows.resize(run.spans.size(), row);
  }
}

py::tuple tag_strings(const Tagger& tagger, const GivenStrings& given, size_t threads, bool confidence) {
  const StringsView texts = strings_of(given);
  std::vector<Run> runs;
  for (size_t first = 0, size = 0, row = 0; row < texts.size(); ++row) {
    size += texts[row].size() + 1;
    if (size < kBytesPerTask && row + 1 < texts.size()) continue;
    runs.push_back({std::exchange(first, row + 1), row + 1});
    size = 0;
  }
  run_on_workers(tagger, runs.size(), threads, [&](Tagger::Worker& worker, size_t run, Team* polled) {
    tag_run(worker, texts, confidence, polled, runs[run]);
  });
  std::vector<int64_t> rows;
  std::vector<int32_t> starts, ends, types;
  std::vector<double> confidences;
  Strings quotes;
  without_gil([&] {
    for (const Run& run : runs) {
      rows.insert(rows.end(), run.rows.begin(), run.rows.end());
      for (int64_t end : std::span(run.texts.offsets).subspan(1)) quotes.offsets.push_back(quotes.bytes.size() + end);
      quotes.bytes += run.texts.bytes;
      for (const FoundSpan& span : run.spans) {
        starts.push_back(span.start), ends.push_back(span.end), types.push_back(span.type);
        if (confidence) confidences.push_back(span.confidence);
      }
    }
  });
  return py::make_tuple(to_array(std::move(rows)), to_array(std::move(starts)), to_array(std::move(ends)),
                        to_array(std::move(types)), to_python(std::move(quotes)), to_array(std::move(confidences)));
}

std::vector<size_t> rows_not_utf8(const GivenStrings& given) {
  const StringsView strings = strings_of(given);
  py::gil_scoped_release released;
  std::vector<size_t> rows;
  for (size_t row = 0; row < strings.size(); ++row) {
    if (!is_utf8(strings[row])) rows.push_back(row);
  }
  return rows;
}

py::list decoded(const GivenStrings& given) {
  const StringsView strings = strings_of(given);
  py::list texts(strings.size());
  for (size_t row = 0; row < strings.size(); ++row) texts[row] = py::str(strings[row]);
  return texts;
}

py::tuple csv_rows(const Bytes& block, char separator, size_t width, bool is_last, const std::string& header,
                   bool is_padded, size_t text, std::optional<size_t> id, std::optional<size_t> group) {
  const std::string_view bytes = bytes_of(block);
  const CsvPadding padding{is_padded, text, id.value_or(CsvPadding::kNone), group.value_or(CsvPadding::kNone)};
  CsvRows found = without_gil([&] { return find_csv_rows(bytes, separator, width, is_last, header, padding); });
  constexpr const char* kFaults[] = {"none", "width", "quote", "encoding"};
  py::list broken;
  for (const BrokenRow& row : found.broken) {
    broken.append(py::make_tuple(row.row, row.line, row.last_line, kFaults[static_cast<int>(row.fault)], row.cells));
  }
  return py::make_tuple(found.size, found.num_rows, found.num_lines, found.runs, to_array(std::move(found.rows)),
                        to_array(std::move(found.lines)), broken);
}

// The size and the number of the whole lines with which a block starts.
std::pair<size_t, size_t> whole_lines(const Bytes& block, bool is_last) {
  std::string_view bytes = bytes_of(block);
  py::gil_scoped_release released;
  if (!is_last) {
    if (bytes.ends_with('\r')) bytes.remove_suffix(1);  // an LF may follow
    bytes = bytes.substr(0, bytes.find_last_of("\r\n") + 1);
  }
  return {bytes.size(), count_line_ends(bytes)};
}

py::object read_json(const Bytes& block, std::string text, std::string id, std::string group,
                     std::vector<std::string> annotations, std::vector<std::string> starts,
                     std::vector<std::string> labels) {
  const std::string_view bytes = bytes_of(block);
  auto notes = without_gil([&] { return read_json_lines(bytes, {text, id, group, annotations, starts, labels}); });
  if (!notes) return py::none();
  return py::make_tuple(to_python(std::move(notes->ids)), to_array(std::move(notes->has_id)).view("bool"),
                        to_python(std::move(notes->groups)), to_python(std::move(notes->texts)),
                        to_python(std::move(notes->further)), to_array(std::move(notes->lines)));
}

py::object write_json(const GivenNotes& given_notes, const GivenSpans& given_spans, const GivenStrings& type_names) {
  const auto& [ids, has_id, groups, texts, further] = given_notes;
  const auto& [rows, starts, ends, types, quotes, confidences] = given_spans;
  const NotesView notes{strings_of(ids), view(has_id), strings_of(groups), strings_of(texts), strings_of(further)};
  const SpansView spans{view(rows),        view(starts),          view(ends), view(types), strings_of(quotes),
                        view(confidences), strings_of(type_names)};
  const auto are_equal = [](size_t first, auto... others) { return ((first == others) && ...); };
  if (!are_equal(notes.texts.size(), notes.ids.size(), notes.has_id.size(), notes.groups.size(),
                 notes.further.size()) ||
      !are_equal(spans.rows.size(), spans.starts.size(), spans.ends.size(), spans.types.size(), spans.texts.size()) ||
      !(spans.confidences.empty() || spans.confidences.size() == spans.rows.size()) ||
      std::ranges::any_of(spans.types, [&](size_t type) { return type >= spans.type_names.size(); })) {
    throw py::value_error("the columns of the notes or of their spans disagree");
  }
  return to_bytes(without_gil([&] { return write_json_lines(notes, spans); }));
}

}  // namespace

void register_tables(py::module_ module) {
  py::class_<Tagger>(module, "Engine").def("tag_strings", tag_strings);
  module.def("rows_not_utf8", rows_not_utf8);
  module.def("decoded", decoded);
  module.def("csv_rows", csv_rows);
  module.def("whole_lines", whole_lines);
  module.def("read_json_lines", read_json);
  module.def("write_json_lines", write_json);
}

}  // namespace seqlab
