// From a document to its spans: tokens, a scorer, the chain.
#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "features/scorer.hpp"
#include "tagger/scheme.hpp"
#include "text/tokenizer.hpp"

namespace seqlab {

struct FoundSpan {
  uint32_t start, end, type;  // in characters
  float confidence;
};

// What to keep of the sentences that are tagged.
struct Findings {
  Label* labels = nullptr;  // by row of the table
  std::vector<FoundSpan>* spans = nullptr;
  bool confidence = false;
};

// Immutable but for its pool of workers, so threads may share it.
class Tagger {
 public:
  Tagger(std::shared_ptr<const FeatureSet> features, std::shared_ptr<const Weights> weights, Scheme scheme,
         Tokenizer tokenizer, std::span<const uint64_t> unbroken);
  ~Tagger();

  const Weights& weights() const { return *weights_; }

  // The buffers and caches of one thread.
  class Worker {
   public:
    explicit Worker(const Tagger& tagger);

    // Empties the worker's own table and gives the place for its text.
    Text& new_text();
    const Table& split_text();

    // Tags the sentences [first, last). `polled` is null on any thread but the caller's.
    void tag(const Table& table, size_t first, size_t last, const Findings& findings, Team* polled);

    // The scores of a sentence, with what the scheme forbids: [token][stride] and [matrix][from][stride].
    struct Scores {
      std::span<float> emissions;
      std::span<const float> transitions;
    };
    Scores score(const Table& table, size_t sentence);

    // Frees what one very large document made it allocate.
    void trim();

   private:
    const Tagger& tagger_;
    std::unique_ptr<Scorer> scorer_;
    Table table_;
    Buffer<float> emissions_, lattice_, steps_;
    Buffer<Label> labels_;
    Transitions edges_;
    ForwardBackward chain_;
  };

  struct Return {
    const Tagger* tagger;
    void operator()(Worker* worker) const;
  };
  using Lease = std::unique_ptr<Worker, Return>;

  // A worker for this thread alone, with a warm cache if an earlier call left one.
  Lease lease() const;

 private:
  std::shared_ptr<const FeatureSet> features_;
  std::shared_ptr<const Weights> weights_;
  Scheme scheme_;
  Tokenizer tokenizer_;
  FlatMap unbroken_;
  Buffer<float> steps_;  // the learned transitions and the scheme's
  Transitions transitions_;

  // No lock, which a fork could leave held for ever.
  mutable std::array<std::atomic<Worker*>, 256> idle_{};
  mutable std::atomic<size_t> num_made_ = 0;
};

}  // namespace seqlab
