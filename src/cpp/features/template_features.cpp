#include "features/template_features.hpp"

#include <set>

#include "features/word_features.hpp"

namespace seqlab {

TemplateFeatures::TemplateFeatures(std::vector<TemplateLine> of_tokens,
                                   std::vector<TemplateLine> of_transition_features, const NumberMask& mask)
    : token_lines(std::move(of_tokens)),
      transition_feature_lines(std::move(of_transition_features)),
      number_mask(mask) {
  std::set<uint32_t> read;
  for (const auto* lines : {&token_lines, &transition_feature_lines}) {
    for (const TemplateLine& line : *lines) {
      for (const TemplateLine::Cell& cell : line.cells) {
        if (std::abs(int64_t{cell.offset}) > kReach || cell.column >= kMaxColumns) {
          throw ModelError("a template's cell is out of range");
        }
        read.insert(cell.column);
      }
    }
  }
  columns.assign(read.begin(), read.end());
}

void TemplateFeatures::check(const Table& table) const {
  if (table.columns.size() < width()) {
    throw DataError("the tokens lack column " + std::to_string(columns.back()) + ", which the template reads");
  }
}

std::u32string boundary_cell(int64_t place, int64_t sentence_size) {
  const char32_t digit = U'0' + (place < 0 ? -place : place - sentence_size + 1);
  return {U'_', U'B', place < 0 ? U'-' : U'+', digit};
}

TemplateKeys::TemplateKeys(const TemplateFeatures& features) : features_(features), cells_(features.width()) {
  for (int64_t place = 0; place < features.kReach; ++place) {
    before_.emplace_back(boundary_cell(place - features.kReach, 0));
    after_.emplace_back(boundary_cell(place, 0));
  }
}

void TemplateKeys::read(const Table& table, size_t start, size_t end) {
  features_.check(table);
  for (uint32_t column : features_.columns) {
    std::vector<AttributeHash>& hashes = cells_[column];
    hashes = before_;
    for (size_t row = start; row < end; ++row) {
      std::u32string_view cell = table.columns[column][row];
      if (features_.number_mask.is_on()) {
        features_.number_mask.apply(masked_ = cell);
        cell = masked_;
      }
      hashes.emplace_back(cell);
    }
    hashes.insert(hashes.end(), after_.begin(), after_.end());
  }
}

}  // namespace seqlab
