#include <pybind11/stl.h>

#include "deid/cover.hpp"
#include "deid/spelling.hpp"
#include "python/objects.hpp"

namespace seqlab {
namespace {

Text characters_of(py::handle text) {
  Text characters;
  BorrowedText(text).append_to(characters);
  return characters;
}

// The start, end, label, confidence and is_doubt of each stretch to hide. `repeats` gives a label's Repeat.
py::list cover_text(py::handle text, const py::iterable& spans, const py::iterable& doubts, const py::iterable& known,
                    py::handle known_label, py::handle repeats) {
  const Text characters = characters_of(text);
  Evidence evidence;
  py::dict numbers;
  py::list labels;
  const auto number_of = [&](py::handle label) {
    if (!numbers.contains(label)) {
      numbers[label] = labels.size();
      labels.append(label);
      evidence.repeats.push_back(Repeat{repeats[label].cast<uint8_t>()});
    }
    return numbers[label].cast<uint32_t>();
  };
  const py::object start = interned("start"), end = interned("end"), label = interned("label"),
                   confidence = interned("confidence");
  const auto read = [&](py::handle span) {
    const auto from = span.attr(start).cast<int64_t>(), to = span.attr(end).cast<int64_t>();
    if (from < 0 || from >= to || to > std::ssize(characters)) throw DataError("a span lies outside the text");
    return Stretch{static_cast<uint32_t>(from), static_cast<uint32_t>(to), number_of(span.attr(label)),
                   span.attr(confidence).cast<std::optional<float>>().value_or(-1)};
  };
  for (py::handle span : spans) evidence.spans.push_back(read(span));
  for (py::handle doubt : doubts) evidence.doubts.push_back(read(doubt));
  for (py::handle value : known) {
    const Text given = characters_of(value);
    evidence.known.emplace_back(given.begin(), given.end());
    evidence.known_label = number_of(known_label);
  }

  py::list hidden;
  for (const Stretch part : cover({characters.data(), characters.size()}, std::move(evidence))) {
    hidden.append(py::make_tuple(part.start, part.end, labels[part.label],
                                 part.confidence < 0 ? std::nullopt : std::optional(part.confidence), part.is_doubt));
  }
  return hidden;
}

py::str spelling_of(py::handle text) {
  const Text characters = characters_of(text);
  Spelling spelling;
  spelling.assign({characters.data(), characters.size()});
  return to_str(spelling.letters());
}

}  // namespace

void register_deid(py::module_ module) {
  py::list particles;
  for (const std::u32string_view word : name_particles()) particles.append(to_str(word));
  module.attr("NAME_PARTICLES") = py::frozenset(particles);
  module.def("cover", cover_text);
  module.def("spelling", spelling_of);
}

}  // namespace seqlab
