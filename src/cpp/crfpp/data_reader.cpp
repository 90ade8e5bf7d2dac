#include "crfpp/data_reader.hpp"

#include "base/errors.hpp"
#include "formats/utf8.hpp"

namespace seqlab::crfpp {
namespace {

bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }
bool ends_line(char byte) { return byte == '\n' || byte == '\r'; }

}  // namespace

DataReader::DataReader(size_t width, bool is_training, std::function<void(DataReader&)> on_sentence)
    : width_(width), is_training_(is_training), on_sentence_(std::move(on_sentence)) {
  table.columns.resize(std::max<size_t>(width, 1));
}

void DataReader::fail(const std::string& problem) const {
  throw DataError("line " + std::to_string(line_) + ": " + problem);
}

void DataReader::read(std::string_view block) {
  const size_t last = block.rfind('\n');
  if (last == block.npos) return void(unfinished_ += block);
  const size_t first = block.find('\n');
  unfinished_ += block.substr(0, first + 1);
  read_lines(unfinished_.data(), unfinished_.data() + unfinished_.size());
  read_lines(&block[first] + 1, &block[last] + 1);
  unfinished_ = block.substr(last + 1);
}

void DataReader::finish() { read("\n\n"); }

void DataReader::clear() {
  for (Column& column : table.columns) column.text.clear(), column.tokens.clear();
  table.sentence_ends.clear();
  rows_.clear();
  row_starts_.resize(1);
}

// The last line ends with \n.
void DataReader::read_lines(const char* at, const char* end) {
  for (; at < end; ++line_) {
    if (std::string_view(at, end).starts_with(kBom)) at += kBom.size();
    if (is_blank(*at) || ends_line(*at)) {
      while (is_blank(*at)) ++at;
      if (!ends_line(*at) && num_skipped++ == 0) first_skipped = line_;
      while (!ends_line(*at)) ++at;
      end_sentence();
    } else {
      at = read_token(at, end);
    }
    at += 1 + (at[0] == '\r' && at[1] == '\n');
  }
}

const char* DataReader::read_token(const char* at, const char* end) {
  const auto ends_cell = [](auto byte) {
    return (byte == ' ') | (byte == '\t') | (byte == '\n') | (byte == '\r') | (byte == 0);
  };
  const char *const line = at, *stop = at;
  size_t count = 0;
  bool is_spaced_singly = true;
  for (; !ends_line(*at); ++count) {
    is_spaced_singly &= at <= stop + 1;
    stop = find_byte(at, end, ends_cell);
    if (*stop == 0) fail("it holds a NUL byte; save the file as UTF-8, not UTF-16");
    if (count < table.columns.size()) {
      Column& column = table.columns[count];
      const size_t start = column.text.size();
      if (start + (stop - at) > INT32_MAX) fail("a column is past the limit of 2 GB");
      column.text.resize(start + (stop - at));
      std::copy(reinterpret_cast<const uint8_t*>(at), reinterpret_cast<const uint8_t*>(stop), &column.text[start]);
      column.tokens.push_back({static_cast<uint32_t>(start), static_cast<uint32_t>(column.text.size())});
    }
    for (at = stop; is_blank(*at);) ++at;
  }

  const auto row = rows_.insert(rows_.end(), line, stop);
  std::replace(row, rows_.end(), ' ', '\t');
  if (!is_spaced_singly) {
    rows_.erase(std::unique(row, rows_.end(), [](char a, char b) { return a == '\t' && b == '\t'; }), rows_.end());
  }
  row_starts_.push_back(rows_.size());

  const auto has = [&] { return "it has " + std::to_string(count) + (count == 1 ? " column" : " columns") + ", but "; };
  if (is_training_ && num_columns_ && count != num_columns_)
    fail(has() + "the first token has " + std::to_string(num_columns_));
  if (count < width_ + is_training_) {
    fail(has() + "the template reads " + std::to_string(width_) +
         (is_training_ ? ", and the label must follow them" : ""));
  }
  num_columns_ = count;
  return at;
}

void DataReader::end_sentence() {
  if (table.num_tokens() == table.sentence_start(table.sentence_ends.size())) return;
  table.sentence_ends.push_back(table.num_tokens());
  on_sentence_(*this);
}

}  // namespace seqlab::crfpp
