// From a document to its spans: tokens, a scorer, the chain.
#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "features/scorer.hpp"
#include "tagger/context.hpp"
#include "tagger/doubts.hpp"
#include "tagger/scheme.hpp"
#include "text/tokenizer.hpp"

namespace seqlab {

struct FoundSpan {
  uint32_t start, end, type;  // in characters of the text as it was given
  float confidence;
};

// What to keep of the sentences that are tagged.
struct Findings {
  Label* labels = nullptr;  // from the first row that is tagged
  std::vector<FoundSpan>* spans = nullptr;
  bool confidence = false;
  std::vector<FoundSpan>* doubts = nullptr;  // with spans: the other tokens that are in one with a probability of
  float threshold = 1;                       // this or more
};

// Immutable but for its pool of workers, so threads may share it.
class Tagger {
 public:
  // context_types: the names of the types if the model uses document context, or else none.
  Tagger(std::shared_ptr<const ScorerMaker> maker, std::shared_ptr<const Weights> weights, Scheme scheme,
         Tokenizer tokenizer, std::span<const uint64_t> unbroken, std::vector<std::u32string> context_types);
  ~Tagger();

  const Weights& weights() const { return *weights_; }

  // Whether a document must be tagged whole.
  bool reads_documents() const { return maker_->reads_documents() || !context_types_.empty(); }

  // The buffers and caches of one thread.
  class Worker {
   public:
    explicit Worker(const Tagger& tagger);

    // Empties the worker's own table and gives the place for its text.
    Text& new_text();
    const Table& split_text();

    // Tags the sentences [first, last). `polled` is null on any thread but the caller's.
    void tag(const Table& table, size_t first, size_t last, const Findings& findings, Team* polled);

    // The same for sentences that are one document or, unless reads_documents(), any part of one.
    void tag_document(const Table& table, size_t first, size_t last, const Findings& findings, Team* polled);

    // As Scorer::look_ahead, for one who begins documents in turn.
    void look_ahead(size_t last) { scorer_->look_ahead(last); }

    // Comes before such sentences are scored. With document context it decodes them a first time.
    void begin(const Table& table, size_t first, size_t last, Team* polled);

    // The context features of a sentence. Their rows count from that of the first sentence begun.
    std::span<const ContextFeature> context_of(size_t sentence) const;
    std::vector<Firing> firings(size_t sentence);

    // The scores of a sentence, with what the scheme forbids: [token][stride] and [matrix][from][stride].
    struct Scores {
      std::span<float> emissions;
      std::span<const float> transitions;
    };
    Scores score(size_t sentence);

    // Frees what one very large document made it allocate.
    void trim();

   private:
    // Leaves the best labels in labels_, and the emissions as they were if asked to.
    const Transitions& decode(size_t sentence, bool keep_emissions);

    const Tagger& tagger_;
    Passage passage_;
    Context context_;
    std::span<const ContextFeature> context_features_;
    std::vector<RowSpan> first_spans_;
    Buffer<Label> first_labels_;     // of the whole passage, if it was decoded a first time
    Buffer<float> first_emissions_;  // of its first sentences, without context
    Lookups lookups_;
    std::unique_ptr<Scorer> scorer_;
    Table table_;
    Normalizer normalizer_;
    Buffer<float> emissions_, lattice_, steps_;
    Buffer<Label> labels_;
    Transitions edges_;
    ForwardBackward chain_;
    Doubts doubts_;
  };

  struct Return {
    const Tagger* tagger;
    void operator()(Worker* worker) const;
  };
  using Lease = std::unique_ptr<Worker, Return>;

  // A worker for this thread alone, with a warm cache if an earlier call left one.
  Lease lease() const;

 private:
  std::shared_ptr<const ScorerMaker> maker_;
  std::shared_ptr<const Weights> weights_;
  Scheme scheme_;
  Tokenizer tokenizer_;
  FlatMap unbroken_;
  std::vector<std::u32string> context_types_;
  Buffer<float> steps_;  // the learned transitions and the scheme's
  Transitions transitions_;

  // No lock, which a fork could leave held for ever.
  mutable std::array<std::atomic<Worker*>, 256> idle_{};
  mutable std::atomic<size_t> num_made_ = 0;
};

}  // namespace seqlab
