// Five blocks, with an empty line after each but the last: a header, labels, templates, attributes and weights.
#include <cfloat>
#include <charconv>
#include <cmath>

#include "base/read_number.hpp"
#include "crfpp/model.hpp"

namespace seqlab::crfpp {
namespace {

std::string_view trimmed(std::string_view line) { return line.substr(0, line.find_last_not_of(" \t\r") + 1); }

class Lines {
 public:
  // A file that was saved with CRLF or trailing blanks has them from the first line on. In any other, they are part
  // of a name.
  explicit Lines(std::string_view file) : rest_(file) {
    const std::string_view first = file.substr(0, file.find('\n'));
    ending_ = first.substr(trimmed(first).size());
  }

  bool at_end() const { return rest_.find_first_not_of(" \t\r\n") == rest_.npos; }

  std::string_view next() {
    ++number_;
    const size_t end = rest_.find('\n');
    require(end != rest_.npos, "the last line has no end, so the model may be cut short; copy or save it again");
    const std::string_view line = std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
    if (trimmed(line).empty() && ending_.ends_with(line)) return {};
    return line.substr(0, end - (line.ends_with(ending_) ? ending_.size() : 0));
  }

  // Calls use(line) up to the next empty line.
  template <class Use>
  void block(Use use) {
    for (std::string_view line; !(line = next()).empty();) {
      require(line.find('\0') == line.npos, "the line holds a NUL");
      use(line);
    }
  }

  template <class Number>
  Number parse(std::string_view text) const {
    Number number{};
    text = trimmed(text);
    const auto [end, error] = read_number(text.data(), text.data() + text.size(), number);
    require(error == std::errc() && end == text.data() + text.size() && std::abs(double(number)) <= FLT_MAX,
            "a number is malformed or out of range");
    return number;
  }

  template <class Number>
  Number field(const std::string& name) {
    const std::string_view line = next();
    require(line.starts_with(name + ": "), "expected '" + name + ":'");
    return parse<Number>(line.substr(name.size() + 2));
  }

  void require(bool holds, std::string_view fault) const {
    if (!holds) throw ModelError("line " + std::to_string(number_) + ": " + std::string(fault));
  }

 private:
  std::string_view rest_, ending_;
  size_t number_ = 0;
};

}  // namespace

Model Model::from_text(std::string_view file) {
  Model model;
  Lines lines(file);
  lines.require(lines.field<uint32_t>("version") == kVersion, "the version must be 100");
  model.cost_factor = lines.field<double>("cost-factor");
  const size_t num_weights = lines.field<uint32_t>("maxid");
  lines.require(num_weights <= std::min<size_t>(file.size() / 2, INT32_MAX),
                "the file is too short for so many weights");
  model.num_columns = lines.field<uint32_t>("xsize");
  lines.require(lines.next().empty(), "an empty line must end the header");
  lines.block([&](std::string_view line) { model.labels.emplace_back(line); });
  lines.block([&](std::string_view line) { model.templates.emplace_back(line); });
  lines.block([&](std::string_view line) {
    const size_t blank = line.find(' ');
    lines.require(blank != line.npos, "expected a number and an attribute");
    const Attribute& added = model.attributes.emplace_back(std::string(line.substr(blank + 1)),
                                                           lines.parse<uint32_t>(line.substr(0, blank)));
    lines.require(added.first_weight + num_weights_of(added.name, model.labels.size()) <= num_weights,
                  "the attribute's weights are out of range");
  });
  model.weights.resize(num_weights);
  for (float& weight : model.weights) weight = lines.parse<double>(lines.next());
  lines.require(lines.at_end(), "there are more weights than maxid says");

  if (!std::ranges::is_sorted(model.attributes, {}, &Attribute::name)) {
    std::ranges::sort(model.attributes, {}, &Attribute::name);
  }
  require_intact(std::ranges::adjacent_find(model.attributes, {}, &Attribute::name) == model.attributes.end(),
                 "an attribute stands twice");
  return model;
}

std::string Model::text_file() const {
  char digits[80];
  const auto spelled = [&](double number, auto... format) {
    return std::string_view(digits, std::to_chars(digits, std::end(digits), number, format...).ptr);
  };
  std::string file = "version: " + std::to_string(kVersion) + "\ncost-factor: ";
  file += spelled(cost_factor);
  file += "\nmaxid: " + std::to_string(weights.size()) + "\nxsize: " + std::to_string(num_columns) + "\n\n";
  file.reserve(20 * weights.size() + 32 * attributes.size());
  for (const auto* block : {&labels, &templates}) {
    for (const std::string& line : *block) (file += line) += '\n';
    file += '\n';
  }
  for (const auto& [name, first] : attributes) (((file += std::to_string(first)) += ' ') += name) += '\n';
  file += '\n';
  for (float weight : weights) (file += spelled(weight, std::chars_format::fixed, 16)) += '\n';
  return file;
}

}  // namespace seqlab::crfpp
