#include "formats/json_reader.hpp"

#include <charconv>

#include "base/read_number.hpp"
#include "formats/json_writer.hpp"
#include "formats/utf8.hpp"

namespace seqlab {
namespace {

constexpr size_t kMostKeys = 256, kMostDigits = 100, kDeepest = 32;

bool is_among(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

std::string in_lower_case(std::string name) {
  for (char& letter : name) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  return name;
}

// Each function moves past what it reads, and gives false to decline.
class Reader {
 public:
  Reader(std::string_view block, const JsonKeys& keys) : at_(block.data()), end_(at_ + block.size()), keys_(keys) {
    notes_.texts.bytes.reserve(block.size());
  }

  std::optional<JsonNotes> read() {
    for (int64_t line = 0; at_ < end_; ++line) {
      if (*at_ == kBom[0]) take(kBom);
      if (peek() == '{') {
        if (!note()) return {};
        notes_.lines.push_back(line);
      }
      if (!take("\n") && !take("\r\n") && at_ < end_) return {};
    }
    return std::move(notes_);
  }

 private:
  bool note() {
    // A key that the user has named must be there, though it may be null.
    bool has_text = false, has_id = false, lacks_id = keys_.id != "id", lacks_group = keys_.group != "group";
    std::string& further = notes_.further.bytes;
    const bool is_read = members([&](const std::string& key) {
      if (key == keys_.text) return has_text = take("null") || string(notes_.texts.bytes);
      if (key == keys_.id) return lacks_id = false, take("null") || (has_id = name(notes_.ids.bytes));
      if (key == keys_.group) return lacks_group = false, take("null") || name(notes_.groups.bytes);
      if (key == "text" || key == "id" || key == "group") return false;
      if (keys_.group == "group" && key.size() == 5 && in_lower_case(key) == "group") return false;
      if (key == "answer") return false;  // with which Prodigy turns a record down
      if (key == "partly_labelled") return false;
      if (key == "spans") return take("null") || take("[]");
      if (key == "meta") return meta();
      if ((peek() == '[' || peek() == '{') && is_among(keys_.annotations, in_lower_case(key))) return false;
      append_json_string(key, further += ", ");
      return value(further += ": ", 0);
    });
    for (Strings* column : {&notes_.ids, &notes_.groups, &notes_.texts, &notes_.further}) column->end_string();
    notes_.has_id.push_back(has_id);
    return is_read && has_text && !lacks_id && !lacks_group;
  }

  // It is written first of the further members, unless it is empty.
  bool meta() {
    std::string json;
    if (take("null")) return true;
    if (peek() != '{' || !value(json, 0)) return false;
    if (json != "{}") notes_.further.bytes.insert(notes_.further.offsets.back(), R"(, "meta": )" + json);
    return json.find(R"("jsonl": )") == json.npos;
  }

  template <class ReadValue>
  bool members(ReadValue read_value) {
    ++at_;
    if (take("}")) return true;
    std::vector<std::string> seen;
    seen.reserve(8);
    do {
      std::string key;
      if (!string(key) || is_among(seen, key) || seen.size() == kMostKeys || !take(":") || !read_value(key))
        return false;
      seen.push_back(std::move(key));
    } while (take(","));
    return take("}");
  }

  // Spells any value as Python's json would after reading it. It declines a list's item that may be a span: an object
  // with a start and a label, or two offsets and a string.
  bool value(std::string& json, size_t depth, bool is_listed = false) {
    if (depth == kDeepest) return false;
    const char first = peek();
    if (first == '{') {
      const size_t start = (json += '{').size();
      bool has_start = false, has_label = false;
      const bool is_read = members([&](const std::string& key) {
        if (is_listed) {
          const std::string name = in_lower_case(key);
          has_start |= is_at_offset() && is_among(keys_.starts, name);
          has_label |= is_among(keys_.labels, name);
        }
        append_json_string(key, json.size() == start ? json : json += ", ");
        return value(json += ": ", depth + 1);
      });
      return json += '}', is_read && !(has_start && has_label);
    }
    if (take("[")) {
      json += '[';
      size_t count = 0;
      bool is_triple = is_listed;
      for (; !take("]"); ++count) {
        if (count && !take(",")) return false;
        is_triple = is_triple && (count < 2 ? is_at_one_of("-0123456789") : peek() == '"');
        if (!value(count ? json += ", " : json, depth + 1, true)) return false;
      }
      return json += ']', !(is_triple && count == 3);
    }
    if (first == '"') {
      scratch_.clear();
      return string(scratch_) && (append_json_string(scratch_, json), true);
    }
    for (const char* word : {"null", "true", "false"}) {
      if (take(word)) return json += word, true;
    }
    return number(json);
  }

  bool is_at_one_of(std::string_view bytes) { return bytes.find(peek()) != bytes.npos; }

  // A number, null, or digits in quotes.
  bool is_at_offset() {
    if (peek() != '"') return is_at_one_of("-0123456789n");
    const char* end = std::find_if(at_ + 1, end_, [](char byte) { return byte < '0' || byte > '9'; });
    return end > at_ + 1 && end < end_ && *end == '"';
  }

  bool name(std::string& utf8) { return peek() == '"' ? string(utf8) : whole_number(utf8); }

  bool whole_number(std::string& json) {
    const char* start = at_;
    if (!whole_part()) return false;
    const std::string_view spelled(start, at_);
    json += spelled == "-0" ? "0" : spelled;
    return true;
  }

  bool number(std::string& json) {
    const char* start = at_;
    if (!whole_part()) return false;
    const char* whole_end = at_;
    if (take_one_of(".") && !digits()) return false;
    if (take_one_of("eE") && (take_one_of("+-"), !digits())) return false;
    if (at_ == whole_end) return at_ = start, whole_number(json);
    double parsed;
    return read_number(start, at_, parsed).ec == std::errc() && (append_json_number(parsed, json), true);
  }

  bool whole_part() { return take_one_of("-"), take_one_of("0") || digits(); }

  bool digits() {
    size_t count = 0;
    while (at_ < end_ && *at_ >= '0' && *at_ <= '9') ++at_, ++count;
    return count > 0 && count <= kMostDigits;
  }

  bool string(std::string& utf8) {
    if (!take("\"")) return false;
    const auto is_special = [](auto byte) { return (byte < 0x20) | (byte == '"') | (byte == '\\'); };
    while (true) {
      const char* special = find_byte(at_, end_, is_special);
      utf8.append(at_, special - at_);
      at_ = special;
      if (take_one_of("\"")) return true;
      if (!take_one_of("\\") || at_ == end_) return false;
      if (const size_t named = std::string_view("n\"\\/rtbf").find(*at_); named != std::string_view::npos) {
        utf8 += "\n\"\\/\r\t\b\f"[named];
        ++at_;
      } else if (!escaped_character(utf8)) {
        return false;
      }
    }
  }

  bool escaped_character(std::string& utf8) {
    uint32_t code, low;
    if (!code_unit(code)) return false;
    if (code >= 0xd800 && code < 0xe000) {
      if (code >= 0xdc00 || !take_one_of("\\") || !code_unit(low) || low < 0xdc00 || low >= 0xe000) return false;
      code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
    }
    return append_utf8(code, utf8), true;
  }

  bool code_unit(uint32_t& code) {
    if (!take_one_of("u") || end_ - at_ < 4 || std::from_chars(at_, at_ + 4, code, 16).ptr != at_ + 4) return false;
    return at_ += 4, true;
  }

  bool take_one_of(std::string_view bytes) { return at_ < end_ && bytes.find(*at_) != bytes.npos && ++at_; }

  // These two first skip blanks.
  char peek() {
    while (at_ < end_ && (*at_ == ' ' || *at_ == '\t')) ++at_;
    return at_ < end_ ? *at_ : '\0';
  }
  bool take(std::string_view word) {
    return peek() == word[0] && std::string_view(at_, end_).starts_with(word) && (at_ += word.size());
  }

  const char *at_, *end_;
  const JsonKeys& keys_;
  JsonNotes notes_;
  std::string scratch_;
};

}  // namespace

std::optional<JsonNotes> read_json_lines(std::string_view block, const JsonKeys& keys) {
  return is_utf8(block) ? Reader(block, keys).read() : std::nullopt;
}

}  // namespace seqlab
