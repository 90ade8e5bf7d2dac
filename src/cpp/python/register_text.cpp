#include <pybind11/stl.h>

#include "python/convert.hpp"
#include "text/lexicon.hpp"
#include "text/tokenizer.hpp"
#include "text/unicode.hpp"

namespace seqlab {
namespace {

Table split_text(const Tokenizer& tokenizer, py::handle text, const std::vector<uint64_t>& unbroken) {
  const BorrowedText borrowed(text);
  py::gil_scoped_release released;
  FlatMap contexts(unbroken.size());
  for (uint64_t context : unbroken) contexts.intern(context);
  Table table;
  borrowed.append_to(table.words().text);
  tokenizer.split(table, contexts);
  return table;
}

py::tuple split(const Tokenizer& tokenizer, py::handle text, const std::vector<uint64_t>& unbroken) {
  Table table = split_text(tokenizer, text, unbroken);
  const Array<uint32_t> bounds({table.num_tokens(), size_t{2}},
                               reinterpret_cast<const uint32_t*>(table.words().tokens.data()));
  return py::make_tuple(bounds, to_array(std::move(table.sentence_ends)));
}

std::vector<uint64_t> contexts_in_text(const Tokenizer& tokenizer, py::handle text) {
  const Table table = split_text(tokenizer, text, {});
  std::vector<uint64_t> contexts;
  for (size_t end : table.sentence_ends) {
    if (end < table.num_tokens()) contexts.push_back(break_context(table.words(), end));
  }
  return contexts;
}

py::tuple describe_characters(py::handle text) {
  std::vector<uint8_t> kinds;
  std::vector<uint32_t> folded;
  BorrowedText(text).visit([&](auto chars) {
    for (char32_t c : chars) {
      kinds.push_back(static_cast<uint8_t>(char_kind(c)));
      folded.push_back(fold_case(c));
    }
  });
  return py::make_tuple(to_array(std::move(kinds)), to_array(std::move(folded)));
}

py::dict word_lists() {
  py::dict lists;
  for (const WordList& list : kWordLists) lists[list.name] = py::cast(list.words).attr("split")();
  return lists;
}

}  // namespace

void register_text(py::module_ module) {
  module.attr("unicode_version") = +unicode_table::kUnicodeVersion;
  module.attr("rules") = py::tuple(py::cast(kRuleNames));
  module.attr("joins") = py::tuple(py::cast(kJoinNames));
  module.def("describe_characters", describe_characters);
  module.def("word_lists", word_lists);
  py::class_<Tokenizer>(module, "Tokenizer")
      .def(py::init([](int rule, uint32_t joins) { return Tokenizer(static_cast<Rule>(rule), {joins}); }))
      .def("split", split, py::arg("text"), py::arg("unbroken") = py::tuple())
      .def("break_contexts", contexts_in_text);
}

}  // namespace seqlab
