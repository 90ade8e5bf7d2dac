// Tables from Python's documents and token lists, and back.
#pragma once

#include "python/convert.hpp"

namespace seqlab {

// Makes the table one document of these sentences. Throws DataError unless they fit its tokens.
void set_sentence_ends(Table& table, const Array<uint32_t>& ends);

// `columns` holds a sequence of str for each further column. Throws DataError unless the parts fit together.
Table table_of_tokens(py::handle text, const Array<uint32_t>& bounds, const Array<uint32_t>& sentence_ends,
                      const py::sequence& columns, bool spaced);

// A token is a str or a tuple of columns. Empty sentences take no place in the table; their sizes are in
// `sizes`.
Table table_of_sentences(const py::iterable& sentences, std::vector<size_t>& sizes);

// [token, 2]: where each starts and ends.
Array<uint32_t> bounds_of(const Column& words);

// A text that has been split: its tokens' bounds as given, its sentence ends, and the normalised text with its bounds.
py::tuple describe_split(py::handle text, const Table& table);

}  // namespace seqlab
