#include <pybind11/stl.h>

#include "python/objects.hpp"
#include "python/spans.hpp"
#include "python/tables.hpp"
#include "python/workers.hpp"
#include "tagger/ensemble.hpp"
#include "tagger/label_stage.hpp"

namespace seqlab {
namespace {

std::vector<std::u32string> characters_of(const py::tuple& texts) {
  std::vector<std::u32string> all;
  for (py::handle text : texts) {
    BorrowedText(text).visit([&](auto characters) { all.emplace_back(characters.begin(), characters.end()); });
  }
  return all;
}

// Runs task(worker, sentence) for each sentence in order, once the worker has begun its document.
template <class Task>
void for_each_sentence(const Tagger& tagger, const Table& table, Task task) {
  run_on_workers(tagger, 1, 1, [&](Tagger::Worker& worker, size_t, Team* polled) {
    for (size_t sentence = 0, end = 0; sentence < table.sentence_ends.size(); ++sentence) {
      polled->poll();
      if (sentence == end) worker.begin(table, sentence, end = table.document_end(sentence), polled);
      task(worker, sentence);
    }
  });
}

// A tagger with the Python objects that its results share.
class PythonTagger {
 public:
  PythonTagger(std::shared_ptr<ScorerMaker> maker, std::shared_ptr<Weights> weights, const Scheme& scheme,
               const Tokenizer& tokenizer, const Array<uint64_t>& unbroken, py::tuple labels, py::tuple types,
               bool context, bool normalizes_words)
      : shared_(std::make_shared<Tagger>(std::move(maker), std::move(weights), scheme, tokenizer, view(unbroken),
                                         characters_of(context ? types : py::tuple()))),
        labels_(std::move(labels)),
        types_(std::move(types)),
        normalizes_words_(normalizes_words) {}

  // With a threshold, each result is a pair: the spans, and the other tokens that reach it.
  py::list tag_texts(const py::tuple& texts, size_t threads, bool confidence, std::optional<float> threshold) const {
    const std::vector<BorrowedText> borrowed(texts.begin(), texts.end());
    std::vector<std::vector<FoundSpan>> found(borrowed.size()), doubts(threshold ? found.size() : 0);
    // Short texts go out in runs, so that threads do not contend for each.
    std::vector<size_t> starts{0};
    for (size_t index = 0, size = 0; index < borrowed.size(); ++index) {
      size += borrowed[index].size() + 1;
      if (size >= kCharactersPerTask || index + 1 == borrowed.size()) starts.push_back(index + 1), size = 0;
    }
    run_on_workers(tagger_, starts.size() - 1, threads, [&](Tagger::Worker& worker, size_t run, Team* polled) {
      for (size_t index = starts[run]; index < starts[run + 1]; ++index) {
        borrowed[index].append_to(worker.new_text());
        const Table& table = worker.split_text();
        Findings findings{nullptr, &found[index], confidence};
        if (threshold && *threshold <= 1) findings.doubts = &doubts[index], findings.threshold = *threshold;
        worker.tag(table, 0, table.sentence_ends.size(), findings, polled);
      }
    });
    py::list results(found.size());
    for (size_t index = 0; index < found.size(); ++index) {
      results[index] = make_spans(texts[index], found[index], confidence);
      if (threshold) results[index] = py::make_tuple(results[index], make_spans(texts[index], doubts[index], true));
    }
    return results;
  }

  // For each table: its labels and, with `confidence`, the probability of each span that they spell.
  py::list tag_tables(const std::vector<const Table*>& tables, size_t threads, bool confidence) const {
    py::list results;
    for (const Tagged& tagged : tag(tables, threads, confidence)) {
      results.append(py::make_tuple(labels_named(labels_, tagged.labels), tagged.confidences));
    }
    return results;
  }

  py::list tag_sentences(const py::iterable& sentences, size_t threads, const py::function& check_width) const {
    std::vector<size_t> sizes;
    const Table table = read_sentences(sentences, sizes, check_width);
    const std::vector<Tagged> tagged = tag({&table}, threads, false);
    py::list results;
    for (size_t start = 0; size_t size : sizes) {
      results.append(labels_named(labels_, std::span(tagged[0].labels).subspan(start, size)));
      start += size;
    }
    return results;
  }

  // The emissions [token, label] and transitions [matrix, from, to] of each sentence of a table, flat.
  py::list score_table(const Table& table) const {
    const size_t num_labels = tagger_.weights().num_labels(), stride = tagger_.weights().stride();
    const auto unpad = [&](std::span<const float> rows) {
      Buffer<float> values(rows.size() / stride * num_labels);
      for (size_t row = 0; row < rows.size() / stride; ++row) {
        std::copy_n(&rows[row * stride], num_labels, &values[row * num_labels]);
      }
      return values;
    };
    std::vector<std::pair<Buffer<float>, Buffer<float>>> scored(table.sentence_ends.size());
    for_each_sentence(tagger_, table, [&](Tagger::Worker& worker, size_t sentence) {
      const Tagger::Worker::Scores padded = worker.score(sentence);
      scored[sentence] = {unpad(padded.emissions), unpad(padded.transitions)};
    });
    py::list results;
    for (auto& [emissions, transitions] : scored) {
      results.append(py::make_tuple(to_array(std::move(emissions)), to_array(std::move(transitions))));
    }
    return results;
  }

  // The row and the name of each context feature.
  py::list context_features(const Table& table) const {
    std::vector<ContextFeature> found;
    size_t origin = 0, end = 0;
    for_each_sentence(tagger_, table, [&](Tagger::Worker& worker, size_t sentence) {
      if (sentence == end) origin = table.sentence_start(sentence), end = table.document_end(sentence);
      for (const auto& [row, name] : worker.context_of(sentence))
        found.push_back({static_cast<uint32_t>(origin + row), name});
    });
    py::list results;
    for (const auto& [row, name] : found) results.append(py::make_tuple(row, to_str(name)));
    return results;
  }

  // For each sentence that is `wanted`, its other features: token, source, offset, key and value.
  auto firings(const Table& table, const std::vector<bool>& wanted) const {
    std::vector<std::vector<std::tuple<uint32_t, uint32_t, int32_t, uint64_t, float>>> found(
        table.sentence_ends.size());
    for_each_sentence(tagger_, table, [&](Tagger::Worker& worker, size_t sentence) {
      if (!wanted.at(sentence)) return;
      for (const Firing& one : worker.firings(sentence))
        found[sentence].emplace_back(one.token, one.source, one.offset, one.key, one.value);
    });
    return found;
  }

  const Tagger& engine() const { return tagger_; }

  Ensemble::Member as_member(std::vector<Label> labels, float weight) const {
    return {shared_, std::move(labels), weight};
  }

  std::shared_ptr<Stage> as_stage(size_t number) const {
    if (number >= kMaxStackedModels) throw ModelError("a model can read the labels of at most 8 others");
    std::vector<uint64_t> hashes;
    for (const std::u32string& label : characters_of(labels_)) hashes.push_back(hash_text(label));
    return std::make_shared<LabelStage>(shared_, std::move(hashes), number);
  }

  // The same for sentences that are lists of tokens, and their sizes. Empty ones have no scores.
  py::tuple score_sentences(const py::iterable& sentences, const py::function& check_width) const {
    std::vector<size_t> sizes;
    const Table table = read_sentences(sentences, sizes, check_width);
    return py::make_tuple(score_table(table), sizes);
  }

  // As describe_split, with this model's corrections to the tokeniser.
  py::tuple read(py::handle text) const {
    const BorrowedText borrowed(text);
    Table table;
    run_on_workers(tagger_, 1, 1, [&](Tagger::Worker& worker, size_t, Team*) {
      borrowed.append_to(worker.new_text());
      table = worker.split_text();
    });
    return describe_split(text, table);
  }

 private:
  static constexpr size_t kCharactersPerTask = 8192, kTokensPerTask = 2048;

  struct Tagged {
    std::vector<Label> labels;
    std::vector<float> confidences;
  };

  Table read_sentences(const py::iterable& sentences, std::vector<size_t>& sizes,
                       const py::function& check_width) const {
    Table table = table_of_sentences(sentences, sizes);
    if (table.num_tokens()) check_width(table.columns.size());
    if (normalizes_words_) normalize_words(table.words());
    return table;
  }

  // Splits long tables too, since a column file is often one document.
  std::vector<Tagged> tag(const std::vector<const Table*>& tables, size_t threads, bool confidence) const {
    struct Task {
      size_t table, first, last;
      std::vector<FoundSpan> spans;
    };
    std::vector<Task> tasks;
    std::vector<Tagged> tagged(tables.size());
    for (size_t index = 0; index < tables.size(); ++index) {
      const Table& table = *tables[index];
      tagged[index].labels.resize(table.num_tokens());
      for (size_t first = 0, last = 1; last <= table.sentence_ends.size(); ++last) {
        const bool is_short = table.sentence_start(last) - table.sentence_start(first) < kTokensPerTask;
        if (last < table.sentence_ends.size() &&
            (is_short || (tagger_.reads_documents() && table.document_end(last - 1) > last)))
          continue;
        tasks.push_back({index, std::exchange(first, last), last, {}});
      }
    }
    run_on_workers(tagger_, tasks.size(), threads, [&](Tagger::Worker& worker, size_t index, Team* polled) {
      Task& task = tasks[index];
      const Findings findings{&tagged[task.table].labels[tables[task.table]->sentence_start(task.first)],
                              confidence ? &task.spans : nullptr, confidence};
      worker.tag(*tables[task.table], task.first, task.last, findings, polled);
    });
    for (const Task& task : tasks) {
      for (const FoundSpan& span : task.spans) tagged[task.table].confidences.push_back(span.confidence);
    }
    return tagged;
  }

  py::list make_spans(py::handle text, const std::vector<FoundSpan>& found, bool confidence) const {
    return make_list(found.size(), [&](size_t at) {
      const FoundSpan& span = found[at];
      return make_span_(text, span.start, span.end, PyTuple_GET_ITEM(types_.ptr(), span.type),
                        confidence ? std::optional<double>(span.confidence) : std::nullopt);
    });
  }

  std::shared_ptr<const Tagger> shared_;
  const Tagger& tagger_ = *shared_;
  py::tuple labels_, types_;
  bool normalizes_words_;  // those that come already cut
  SpanMaker make_span_;
};

Scheme make_scheme(const std::vector<std::tuple<std::optional<uint32_t>, bool, bool>>& given, bool constrained) {
  std::vector<Role> roles;
  for (const auto& [type, opens, closes] : given) roles.push_back({type.value_or(Role::kOutside), opens, closes});
  return Scheme(std::move(roles), constrained);
}

// [from, to]: whether one span runs through two neighbouring tokens with these labels.
py::array_t<bool> joins(const Scheme& scheme) {
  py::array_t<bool> joined({scheme.num_labels(), scheme.num_labels()});
  for (Label from = 0; from < scheme.num_labels(); ++from) {
    for (Label to = 0; to < scheme.num_labels(); ++to) {
      bool& cell = joined.mutable_at(from, to) = false;
      scheme.for_each_span(std::array{from, to},
                           [&](size_t start, size_t stop, uint32_t) { cell = stop - start == 2; });
    }
  }
  return joined;
}

// Which transitions [from, to] a sentence may have, and which labels first and last.
py::tuple allowed(const Scheme& scheme) {
  const size_t size = scheme.num_labels(), stride = scheme.first.size();
  py::array_t<bool> steps({size, size}), first(size), last(size);
  for (Label from = 0; from < size; ++from) {
    first.mutable_at(from) = scheme.first[from] == 0;
    last.mutable_at(from) = scheme.last[from] == 0;
    for (Label to = 0; to < size; ++to) steps.mutable_at(from, to) = scheme.transitions[from * stride + to] == 0;
  }
  return py::make_tuple(steps, first, last);
}

}  // namespace

void register_tagger(py::module_ module) {
  py::class_<Scheme>(module, "Scheme").def(py::init(&make_scheme)).def("joins", joins).def("allowed", allowed);
  py::class_<Ensemble::Member>(module, "Member");
  py::class_<Ensemble, ScorerMaker, std::shared_ptr<Ensemble>>(module, "Ensemble")
      .def(py::init<std::vector<Ensemble::Member>>());
  py::class_<PythonTagger>(module, "Tagger")
      .def(py::init<std::shared_ptr<ScorerMaker>, std::shared_ptr<Weights>, const Scheme&, const Tokenizer&,
                    const Array<uint64_t>&, py::tuple, py::tuple, bool, bool>())
      .def("tag_texts", [](const PythonTagger& tagger, const py::tuple& texts, size_t threads,
                           bool confidence) { return tagger.tag_texts(texts, threads, confidence, {}); })
      .def("tag_doubts", &PythonTagger::tag_texts)
      .def("tag_tables", &PythonTagger::tag_tables)
      .def("tag_sentences", &PythonTagger::tag_sentences)
      .def("score_table", &PythonTagger::score_table)
      .def("score_sentences", &PythonTagger::score_sentences)
      .def("context_features", &PythonTagger::context_features)
      .def("firings", &PythonTagger::firings)
      .def("engine", &PythonTagger::engine, py::return_value_policy::reference_internal)
      .def("as_member", &PythonTagger::as_member)
      .def("as_stage", &PythonTagger::as_stage)
      .def("read", &PythonTagger::read);
}

}  // namespace seqlab
