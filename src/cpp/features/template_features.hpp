// Features from CRF++ templates: each line gives every token one attribute, made of cells near the token.
#pragma once

#include <string>

#include "features/attribute_hash.hpp"
#include "features/feature_set.hpp"

namespace seqlab {

struct TemplateLine {
  // %x[offset,column], and the text from there to the next cell.
  struct Cell {
    int32_t offset;
    uint32_t column;
    std::u32string tail;
    AttributeHash tail_hash{tail};
  };

  std::u32string head;
  std::vector<Cell> cells;
  AttributeHash head_hash{head};
};

struct TemplateFeatures final : FeatureSet {
  static constexpr int64_t kReach = 8;
  static constexpr size_t kMaxColumns = 1024;

  // Throws ModelError if a cell is out of range.
  TemplateFeatures(std::vector<TemplateLine> token_lines, std::vector<TemplateLine> transition_feature_lines,
                   const NumberMask& number_mask);

  Dataset dataset(const Table& corpus, Groups groups, ThreadPool& pool) const override;
  std::unique_ptr<FeatureScorer> scorer(const Weights& weights) const override;

  // The number of columns that a table must have.
  size_t width() const { return columns.empty() ? 0 : columns.back() + 1; }

  // Throws DataError if the table lacks a column that a line reads.
  void check(const Table& table) const;

  std::vector<TemplateLine> token_lines, transition_feature_lines;
  NumberMask number_mask;
  std::vector<uint32_t> columns;  // those that the lines read, in order
};

// What a cell reads at a place outside a sentence: _B-k before it and _B+k after it.
std::u32string boundary_cell(int64_t place, int64_t sentence_size);

// Makes the keys of the lines for one sentence at a time. Serves one thread.
class TemplateKeys {
 public:
  explicit TemplateKeys(const TemplateFeatures& features);

  // Hashes the cells of the sentence in the rows [start, end).
  void read(const Table& table, size_t start, size_t end);

  // The key of the line's attribute at the sentence's token t, which may lie outside it if the cells are in
  // reach.
  uint64_t key(const TemplateLine& line, int64_t t) const {
    AttributeHash hash = line.head_hash;
    for (const TemplateLine::Cell& cell : line.cells) {
      hash = hash + cells_[cell.column][TemplateFeatures::kReach + t + cell.offset];
      if (!cell.tail.empty()) hash = hash + cell.tail_hash;
    }
    return hash.key();
  }

 private:
  const TemplateFeatures& features_;
  std::vector<AttributeHash> before_, after_;
  std::vector<std::vector<AttributeHash>> cells_;  // [column][kReach + token], with the boundaries
  std::u32string masked_;
};

}  // namespace seqlab
