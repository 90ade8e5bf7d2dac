// Marks each token with the label that another model gives it, such as its part of speech.
#pragma once

#include "tagger/decoder.hpp"

namespace seqlab {

class LabelStage final : public Stage {
 public:
  // label_hashes: one for each of the layer's labels. `number` is below kMaxStackedModels.
  LabelStage(std::shared_ptr<const Layer> layer, std::vector<uint64_t> label_hashes, size_t number)
      : layer_(std::move(layer)), label_hashes_(std::move(label_hashes)), mark_(kFirstModel + number) {}

  void mark(DocumentView& document, Marks& marks) const override {
    Decoded found;
    found.labels.reserve(document.end - document.start);
    layer_->lease()->decode_document({document.table, document.first_sentence, document.last_sentence},
                                     {.labels = true, .spans = false}, found, nullptr);
    marks[mark_].resize(found.labels.size());
    std::ranges::transform(found.labels, marks[mark_].begin(), [&](Label label) { return label_hashes_[label]; });
  }

 private:
  std::shared_ptr<const Layer> layer_;
  std::vector<uint64_t> label_hashes_;
  size_t mark_;
};

}  // namespace seqlab
