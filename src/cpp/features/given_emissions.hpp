// Stands for a scorer that runs outside the core, and reads the emissions that it has left in the table.
//
// So such a scorer can be a model's own, a member of an ensemble, or a model whose labels another reads.
#pragma once

#include <stdexcept>

#include "base/isa.hpp"
#include "features/scorer.hpp"

namespace seqlab {

class GivenEmissions final : public ScorerFactory {
 public:
  // `id` is the key of the scorer's emissions in Table::emissions.
  GivenEmissions(uint64_t id, size_t num_labels) : id_(id), num_labels_(num_labels) {}

  size_t num_labels() const override { return num_labels_; }
  std::unique_ptr<Scorer> scorer() const override { return std::make_unique<Reader>(*this); }

 private:
  struct Reader final : Scorer {
    explicit Reader(const GivenEmissions& owner) : id(owner.id_), width(owner.num_labels_) {}

    void score(const Table& table, size_t start, size_t end, float* emissions) override {
      const auto given = table.emissions.find(id);
      if (given == table.emissions.end() || given->second.size() != table.num_tokens() * width) {
        throw std::logic_error("a table lacks the emissions of a scorer that runs outside the core");
      }
      for (size_t row = start, stride = padded(width); row < end; ++row, emissions += stride) {
        std::fill_n(std::copy_n(&given->second[row * width], width, emissions), stride - width, 0.0f);
      }
    }

    const uint64_t id;
    const size_t width;
  };

  uint64_t id_;
  size_t num_labels_;
};

}  // namespace seqlab
