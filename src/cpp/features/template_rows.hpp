// The attributes of a template's U lines as the rows of other tools' data files, a row for each token. The
// label is the table's last column.
#pragma once

#include "features/template_features.hpp"

namespace seqlab {

// The sentences [first, last) for CRFsuite: "label<tab>attribute<tab>...", and an empty line after each
// sentence.
std::u32string crfsuite_rows(const TemplateFeatures& features, const Table& table, size_t first, size_t last);

// Writes "label qid:sentence attribute:count ..." for SVM^hmm. Borrows the features.
class SvmHmmRows {
 public:
  // Numbers the attributes of `training` from 1, as they first come. Rows leave out any others.
  SvmHmmRows(const TemplateFeatures& features, const Table& training, ThreadPool& pool);

  std::u32string rows(const Table& table, size_t first, size_t last) const;

 private:
  const TemplateFeatures& features_;
  FlatMap numbers_;
};

}  // namespace seqlab
