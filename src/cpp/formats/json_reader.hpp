// Reads the usual lines of an archive in JSON Lines: a text, an id, a group and other members, but no spans.
// It judges nothing. Anything else is declined, and seqlab.formats.jsonl reads it or says what is wrong.
#pragma once

#include <optional>

#include "formats/strings.hpp"

namespace seqlab {

struct JsonKeys {
  std::string text, id, group;
  std::vector<std::string> annotations;     // in lower case; a list or an object under such a key is declined
  std::vector<std::string> starts, labels;  // in lower case; a listed object with a key of each kind is declined
};

struct JsonNotes {
  Strings ids, groups, texts;
  Strings further;  // as NotesView has it
  std::vector<uint8_t> has_id;
  std::vector<int64_t> lines;  // from 0
};

std::optional<JsonNotes> read_json_lines(std::string_view block, const JsonKeys& keys);

}  // namespace seqlab
