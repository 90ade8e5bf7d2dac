#include "tagger/tagger.hpp"

#include "chain/viterbi.hpp"
#include "features/attribute_hash.hpp"

namespace seqlab {

constexpr size_t kKeptScores = 1 << 20;

Tagger::Tagger(std::shared_ptr<const ScorerMaker> maker, std::shared_ptr<const Weights> weights, Scheme scheme,
               Tokenizer tokenizer, std::span<const uint64_t> unbroken, std::vector<std::u32string> context_types)
    : maker_(std::move(maker)),
      weights_(std::move(weights)),
      scheme_(std::move(scheme)),
      tokenizer_(std::move(tokenizer)),
      context_types_(std::move(context_types)),
      steps_(scheme_.transitions) {
  if (scheme_.num_labels() != weights_->num_labels()) {
    throw ModelError("the model is damaged: its labels and its weights disagree");
  }
  for (uint64_t context : unbroken) unbroken_.intern(context);
  for (size_t at = 0; at < steps_.size(); ++at) steps_[at] += weights_->transitions()[at];
  transitions_.assign(steps_.data(), weights_->num_labels(), weights_->stride());
}

Tagger::~Tagger() {
  for (std::atomic<Worker*>& slot : idle_) delete slot.load();
}

Tagger::Lease Tagger::lease() const {
  for (size_t at = 0; at < std::min(num_made_.load(), idle_.size()); ++at) {
    if (Worker* worker = idle_[at].exchange(nullptr)) return Lease(worker, {this});
  }
  ++num_made_;
  return Lease(new Worker(*this), {this});
}

void Tagger::Return::operator()(Worker* worker) const {
  // An error, such as running out of memory, may have left its cache half written.
  if (std::uncaught_exceptions() == 0) {
    worker->trim();
    for (std::atomic<Worker*>& slot : tagger->idle_) {
      if (Worker* empty = nullptr; slot.compare_exchange_strong(empty, worker)) return;
    }
  }
  delete worker;
}

Tagger::Worker::Worker(const Tagger& tagger)
    : tagger_(tagger), context_(tagger.context_types_), scorer_(tagger.maker_->scorer(*tagger.weights_)) {}

Text& Tagger::Worker::new_text() {
  table_.words().text.clear();
  return table_.words().text;
}

const Table& Tagger::Worker::split_text() {
  tagger_.tokenizer_.split(table_, tagger_.unbroken_, normalizer_);
  return table_;
}

void Tagger::Worker::trim() {
  constexpr size_t kUsual = 1 << 20;
  if (table_.words().text.capacity() + table_.given.text.capacity() > kUsual) table_ = {}, normalizer_ = {};
  if (passage_.end - passage_.start > kUsual && tagger_.reads_documents()) {
    passage_ = {};
    first_labels_ = Buffer<Label>();
    scorer_ = tagger_.maker_->scorer(*tagger_.weights_);
  }
  if (emissions_.capacity() + steps_.capacity() <= kUsual) return;
  for (Buffer<float>* buffer : {&emissions_, &lattice_, &steps_}) *buffer = Buffer<float>();
  edges_ = {};
  chain_ = {};
  doubts_ = {};
}

void Tagger::Worker::begin(const Table& table, size_t first, size_t last, Team* polled) {
  passage_.assign(table, first, last);
  scorer_->begin(passage_, tagger_.reads_documents());
  context_features_ = {};
  first_labels_.clear();
  first_emissions_.clear();
  if (tagger_.context_types_.empty()) return;
  first_spans_.clear();
  for (size_t sentence = first; sentence < last; ++sentence) {
    if (polled && sentence % 64 == 63) polled->poll();
    decode(sentence, false);
    tagger_.scheme_.for_each_span(labels_, [&, origin = first_labels_.size()](size_t from, size_t to, uint32_t type) {
      first_spans_.push_back({static_cast<uint32_t>(origin + from), static_cast<uint32_t>(origin + to), type});
    });
    first_labels_.insert(first_labels_.end(), labels_.begin(), labels_.end());
  }
  context_features_ = context_.describe(passage_, first_spans_);
}

std::span<const ContextFeature> Tagger::Worker::context_of(size_t sentence) const {
  const auto from = [&](size_t row) {
    return std::ranges::lower_bound(context_features_, row - passage_.start, {}, &ContextFeature::row);
  };
  return {from(passage_.table->sentence_start(sentence)), from(passage_.table->sentence_ends[sentence])};
}

std::vector<Firing> Tagger::Worker::firings(size_t sentence) {
  return scorer_->firings(*passage_.table, passage_.table->sentence_start(sentence),
                          passage_.table->sentence_ends[sentence]);
}

Tagger::Worker::Scores Tagger::Worker::score(size_t sentence) {
  const Table& table = *passage_.table;
  const size_t start = table.sentence_start(sentence), end = table.sentence_ends[sentence];
  const size_t stride = tagger_.weights_->stride();
  emissions_.resize((end - start) * stride);
  if (const size_t place = (start - passage_.start) * stride; place < first_emissions_.size()) {
    std::copy_n(&first_emissions_[place], emissions_.size(), emissions_.data());
  } else {
    scorer_->score(table, start, end, emissions_.data());
    if (!tagger_.context_types_.empty() && place == first_emissions_.size() &&
        place + emissions_.size() <= kKeptScores) {
      first_emissions_.resize(place + emissions_.size());
      std::ranges::copy(emissions_, &first_emissions_[place]);
    }
  }
  if (const auto features = context_of(sentence); !features.empty()) {
    for (const auto& [row, name] : features) lookups_.add(AttributeHash(name).key(), passage_.start + row - start);
    tagger_.weights_->add_to(emissions_.data(), lookups_);
  }
  float *first = emissions_.data(), *last = &emissions_[emissions_.size() - stride];
  for (size_t label = 0; label < stride; ++label) first[label] += tagger_.scheme_.first[label];
  for (size_t label = 0; label < stride; ++label) last[label] += tagger_.scheme_.last[label];
  if (!tagger_.weights_->has_edges() || end - start == 1) return {emissions_, tagger_.steps_};

  const size_t matrix = tagger_.steps_.size();
  steps_.resize((end - start - 1) * matrix);
  for (size_t at = 0; at < steps_.size(); at += matrix) std::ranges::copy(tagger_.steps_, &steps_[at]);
  scorer_->add_edges(table, start, end, steps_.data());
  return {emissions_, steps_};
}

const Transitions& Tagger::Worker::decode(size_t sentence, bool keep_emissions) {
  const Weights& weights = *tagger_.weights_;
  const Scores scores = score(sentence);
  const size_t size = passage_.table->sentence_ends[sentence] - passage_.table->sentence_start(sentence);
  const bool has_edges = scores.transitions.data() == steps_.data();
  if (has_edges) edges_.assign(steps_.data(), weights.num_labels(), weights.stride(), size - 1);
  const Transitions& transitions = has_edges ? edges_ : tagger_.transitions_;
  labels_.resize(size);
  if (keep_emissions) lattice_ = emissions_;  // Viterbi overwrites what it is given
  viterbi((keep_emissions ? lattice_ : emissions_).data(), size, transitions, labels_.data());
  return transitions;
}

void Tagger::Worker::tag(const Table& table, size_t first, size_t last, const Findings& findings, Team* polled) {
  scorer_->look_ahead(last);
  for (Findings rest = findings; first < last;) {
    const size_t end = tagger_.reads_documents() ? table.document_end(first) : last;
    tag_document(table, std::exchange(first, end), end, rest, polled);
    if (rest.labels) rest.labels += passage_.end - passage_.start;
  }
  scorer_->look_ahead(0);
}

void Tagger::Worker::tag_document(const Table& table, size_t first, size_t last, const Findings& findings,
                                  Team* polled) {
  begin(table, first, last, polled);
  for (size_t sentence = first; sentence < last; ++sentence) {
    if (polled && sentence % 64 == 63) polled->poll();
    const size_t start = table.sentence_start(sentence), size = table.sentence_ends[sentence] - start;
    const Transitions* transitions = nullptr;
    if (first_labels_.empty() || !context_of(sentence).empty()) {
      transitions = &decode(sentence, findings.confidence || findings.doubts);
    } else {
      labels_.assign(&first_labels_[start - passage_.start], &first_labels_[start - passage_.start] + size);
    }
    if (findings.labels) std::ranges::copy(labels_, findings.labels + (start - passage_.start));
    if (!findings.spans) continue;

    const Token* tokens = &table.words_as_given().tokens[start];
    auto sum_paths = [&, summed = false]() mutable {
      if (!transitions) transitions = &decode(sentence, true);  // decoding again gives the same labels
      if (!std::exchange(summed, true)) chain_.run(emissions_.data(), size, *transitions);
    };
    tagger_.scheme_.for_each_span(labels_, [&](size_t from, size_t to, uint32_t type) {
      float confidence = 0;
      if (findings.confidence) {
        sum_paths();
        confidence = tagger_.scheme_.span_probability(chain_, labels_, from, to);
      }
      findings.spans->push_back({tokens[from].start, tokens[to - 1].end, type, confidence});
    });
    if (!findings.doubts) continue;
    sum_paths();
    doubts_.for_each(tagger_.scheme_, chain_, labels_, findings.threshold, [&](size_t t, uint32_t type, float chance) {
      findings.doubts->push_back({tokens[t].start, tokens[t].end, type, chance});
    });
  }
}

}  // namespace seqlab
