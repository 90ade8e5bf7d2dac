#include "python/convert.hpp"
#include "text/tokenizer.hpp"
#include "text/unicode.hpp"

namespace seqlab {
namespace {

py::tuple split(const Tokenizer& tokenizer, py::handle text) {
  const BorrowedText borrowed(text);
  Table table;
  std::vector<uint32_t> bounds;
  {
    py::gil_scoped_release released;
    borrowed.append_to(table.words().text);
    tokenizer.split(table, FlatMap());
    for (Token token : table.words().tokens) bounds.insert(bounds.end(), {token.start, token.end});
  }
  return py::make_tuple(to_array(std::move(bounds)), to_array(std::move(table.sentence_ends)));
}

}  // namespace

void register_text(py::module_ module) {
  module.attr("unicode_version") = +unicode_table::kUnicodeVersion;
  py::class_<Tokenizer>(module, "Tokenizer")
      .def(py::init([](int rule) { return Tokenizer(static_cast<Rule>(rule)); }))
      .def("split", split);
}

}  // namespace seqlab
