// Marks each token with the label that another model gives it, such as its part of speech.
#pragma once

#include "tagger/tagger.hpp"

namespace seqlab {

class LabelStage final : public Stage {
 public:
  // label_hashes: one for each of the tagger's labels. `number` is below kMaxStackedModels.
  LabelStage(std::shared_ptr<const Tagger> tagger, std::vector<uint64_t> label_hashes, size_t number)
      : tagger_(std::move(tagger)), label_hashes_(std::move(label_hashes)), mark_(kFirstModel + number) {}

  void mark(Passage& passage, Marks& marks) const override {
    std::vector<Label> labels(passage.end - passage.start);
    tagger_->lease()->tag_document(*passage.table, passage.first_sentence, passage.last_sentence, {labels.data()},
                                   nullptr);
    marks[mark_].resize(labels.size());
    std::ranges::transform(labels, marks[mark_].begin(), [&](Label label) { return label_hashes_[label]; });
  }

 private:
  std::shared_ptr<const Tagger> tagger_;
  std::vector<uint64_t> label_hashes_;
  size_t mark_;
};

}  // namespace seqlab
