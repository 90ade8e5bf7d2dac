#include "tagger/ensemble.hpp"

#include <deque>

#include "base/bytes.hpp"
#include "base/isa.hpp"
#include "tagger/decoder.hpp"

namespace seqlab {
namespace {

// Each member has a decoder of its own, so it keeps its caches and applies its own document context.
class EnsembleScorer final : public Scorer {
 public:
  EnsembleScorer(std::span<const Ensemble::Member> members, size_t stride) : members_(members), stride_(stride) {
    for (const Ensemble::Member& member : members) decoders_.emplace_back(*member.layer);
  }

  void look_ahead(size_t last) override {
    for (Decoder& decoder : decoders_) decoder.look_ahead(last);
  }

  void begin(DocumentView& document, bool) override {
    for (Decoder& decoder : decoders_) {
      decoder.trim();
      decoder.begin(*document.table, document.first_sentence, document.last_sentence, nullptr);
    }
  }

  void score(const Table& table, size_t start, size_t end, float* emissions) override {
    const size_t sentence = table.sentence_at(start);
    std::fill_n(emissions, (end - start) * stride_, 0.0f);
    for (size_t at = 0; at < members_.size(); ++at) {
      const auto& [layer, labels, weight] = members_[at];
      const float* own = decoders_[at].score(sentence).emissions.data();
      for (size_t token = 0; token < end - start; ++token, own += layer->stride()) {
        float* sums = emissions + token * stride_;
        for (size_t label = 0; label < labels.size(); ++label) sums[label] += weight * own[labels[label]];
      }
    }
  }

 private:
  std::span<const Ensemble::Member> members_;
  const size_t stride_;
  std::deque<Decoder> decoders_;
};

}  // namespace

Ensemble::Ensemble(std::vector<Member> members) : members_(std::move(members)) {
  const auto fits = [&](const Member& member) {
    return member.weight > 0 && member.weight <= 1 && member.labels.size() == num_labels() &&
           std::ranges::all_of(member.labels, [&](Label own) { return own < member.layer->num_labels(); });
  };
  require_intact(!members_.empty() && std::ranges::all_of(members_, fits), "a member does not fit its ensemble");
}

bool Ensemble::reads_documents() const {
  return std::ranges::any_of(members_, [](const Member& member) { return member.layer->reads_documents(); });
}

std::unique_ptr<Scorer> Ensemble::scorer() const {
  return std::make_unique<EnsembleScorer>(members_, padded(num_labels()));
}

}  // namespace seqlab
