#include "crfsuite/model_writer.hpp"

#include "base/bytes.hpp"

namespace seqlab::crfsuite {
namespace {

using Names = std::span<const std::string_view>;
using Starts = std::span<const uint32_t>;

constexpr size_t kSpareLabelReferences = 2;

// Jenkins's lookup3 (`hashlittle`, with the seed 0), by which CRFsuite finds a name. It needs at least one byte.
uint32_t lookup3(std::string_view bytes) {
  uint32_t state[3];
  std::ranges::fill(state, 0xdeadbeef + bytes.size());
  for (;; bytes.remove_prefix(12)) {
    uint32_t words[3] = {};
    std::memcpy(words, bytes.data(), std::min<size_t>(bytes.size(), 12));
    for (size_t at = 0; at < 3; ++at) state[at] += words[at];
    if (bytes.size() <= 12) break;
    for (size_t round = 0; int turn : {4, 6, 8, 16, 19, 4}) {
      uint32_t &changed = state[round % 3], &next = state[(round + 1) % 3], &last = state[(round + 2) % 3];
      changed = (changed - last) ^ std::rotl(last, turn);
      last += next;
      ++round;
    }
  }
  for (size_t round = 2; int turn : {14, 11, 25, 16, 4, 14, 24}) {
    const uint32_t last = state[(round + 2) % 3];
    state[round % 3] = (state[round % 3] ^ last) - std::rotl(last, turn);
    ++round;
  }
  return state[2];
}

size_t dictionary_size(Names names) {
  size_t size = sizeof(Dictionary);
  for (std::string_view name : names) {
    size += sizeof(Dictionary::Record) + name.size() + 1 + 2 * sizeof(Dictionary::Slot) + sizeof(uint32_t);
  }
  return size;
}

void write_dictionary(Names names, char* start) {
  Dictionary head{};
  std::vector<Dictionary::Slot> tables[Dictionary::kTables];
  std::vector<uint32_t> records;
  char* out = start + sizeof head;
  for (std::string_view name : names) {
    records.push_back(out - start);
    out = put_numbers(out, Dictionary::Record{uint32_t(records.size() - 1), uint32_t(name.size() + 1)});
    const std::string_view stored(out, name.size() + 1);
    out = put_numbers(std::ranges::copy(name, out).out, '\0');
    const uint32_t hash = lookup3(stored);
    tables[hash % Dictionary::kTables].push_back({hash, records.back()});
  }

  std::vector<Dictionary::Slot> slots;
  for (size_t table = 0; table < Dictionary::kTables; ++table) {
    if (tables[table].empty()) continue;
    slots.assign(2 * tables[table].size(), {});
    for (Dictionary::Slot slot : tables[table]) {
      size_t at = (slot.hash >> 8) % slots.size();
      while (slots[at].record) at = (at + 1) % slots.size();
      slots[at] = slot;
    }
    head.tables[table] = {uint32_t(out - start), uint32_t(slots.size())};
    for (Dictionary::Slot slot : slots) out = put_numbers(out, slot);
  }

  head.count = names.size();
  head.records_by_number = names.empty() ? 0 : out - start;
  for (uint32_t record : records) out = put_numbers(out, record);
  head.size = out - start;
  put_numbers(start, head);
}

size_t references_size(Starts starts, size_t spare) {
  return sizeof(Chunk) + 4 * (2 * (starts.size() - 1) + spare + starts.back() - starts.front());
}

void write_references(uint32_t chunk_tag, Starts starts, size_t spare, char* file, uint32_t offset) {
  const uint32_t count = starts.size() - 1 + spare;
  char* place = put_numbers(file + offset, Chunk{chunk_tag, uint32_t(references_size(starts, spare)), count});
  char* list = std::fill_n(place, size_t{4} * count, 0);
  for (size_t source = 0; source + 1 < starts.size(); ++source) {
    place = put_numbers(place, uint32_t(list - file));
    list = put_numbers(list, starts[source + 1] - starts[source]);
    for (uint32_t feature = starts[source]; feature < starts[source + 1]; ++feature) list = put_numbers(list, feature);
  }
}

}  // namespace

ModelWriter::ModelWriter(std::vector<std::string_view> labels, Names attributes, std::span<const uint64_t> keys,
                         const WeightArrays<Borrowed>& weights)
    : labels_(std::move(labels)) {
  const size_t num_labels = labels_.size(), num_rows = weights.dense_keys.size();
  FlatMap places(num_rows + weights.sparse_keys.size());
  std::vector<size_t> first_cells{0};
  for (auto listed : {weights.dense_keys, weights.sparse_keys}) {
    for (uint64_t key : listed) places.intern(key);
  }
  for (size_t size : weights.sparse_sizes) first_cells.push_back(first_cells.back() + size);

  features_.reserve(weights.dense.size() + weights.sparse.size() + weights.transitions.size());
  const auto add = [&](Feature::Kind kind, size_t source, size_t label, float weight) {
    if (weight != 0) features_.push_back({kind, uint32_t(source), uint32_t(label), weight});
  };
  close_source(attribute_starts_);
  for (size_t at = 0; at < keys.size(); ++at) {
    places.prefetch(keys[std::min(at + 16, keys.size() - 1)]);
    const size_t place = places.find(keys[at]);
    if (place < num_rows) {
      for (size_t label = 0; label < num_labels; ++label) {
        add(Feature::kState, attributes_.size(), label, weights.dense[place * num_labels + label]);
      }
    } else if (place != FlatMap::kMissing) {
      for (size_t cell = first_cells[place - num_rows]; cell < first_cells[place - num_rows + 1]; ++cell) {
        add(Feature::kState, attributes_.size(), weights.sparse_labels[cell], weights.sparse[cell]);
      }
    }
    if (features_.size() == attribute_starts_.back()) continue;
    attributes_.push_back(attributes[at]);
    close_source(attribute_starts_);
  }
  close_source(label_starts_);
  for (size_t from = 0; from < num_labels; ++from) {
    for (size_t to = 0; to < num_labels; ++to) {
      add(Feature::kTransition, from, to, weights.transitions[from * num_labels + to]);
    }
    close_source(label_starts_);
  }

  size_t end = sizeof header_;
  const auto allot = [&](size_t size) { return std::exchange(end, end + size); };
  header_.num_labels = num_labels;
  header_.num_attributes = attributes_.size();
  header_.features = allot(sizeof(Chunk) + features_.size() * sizeof(Feature));
  header_.labels = allot(dictionary_size(labels_));
  header_.attributes = allot(dictionary_size(attributes_));
  allot(-end % 4);
  header_.label_references = allot(references_size(label_starts_, kSpareLabelReferences));
  header_.attribute_references = allot(references_size(attribute_starts_, 0));
  if (end > UINT32_MAX) throw DataError("the model is past the limit of 4 GB that CRFsuite's format has; set c1");
  header_.size = end;
}

void ModelWriter::write(char* file) const {
  char* out =
      put_numbers(file, header_, Chunk{tag("FEAT"), header_.labels - header_.features, uint32_t(features_.size())});
  for (const Feature& feature : features_) out = put_numbers(out, feature);
  put_numbers(file + header_.label_references - 4, uint32_t{0});  // any padding
  write_dictionary(labels_, file + header_.labels);
  write_dictionary(attributes_, file + header_.attributes);
  write_references(tag("LFRF"), label_starts_, kSpareLabelReferences, file, header_.label_references);
  write_references(tag("AFRF"), attribute_starts_, 0, file, header_.attribute_references);
}

}  // namespace seqlab::crfsuite
