#include "crfsuite/model_reader.hpp"

#include <cfloat>
#include <cmath>

#include "base/bytes.hpp"
#include "crfsuite/format.hpp"
#include "features/attribute_hash.hpp"
#include "formats/utf8.hpp"
#include "learn/layout.hpp"

namespace seqlab::crfsuite {
namespace {

std::string_view part(std::string_view whole, uint64_t offset, uint64_t size) {
  require_intact(offset <= whole.size() && size <= whole.size() - offset, "an offset or a count is out of range");
  return whole.substr(offset, size);
}

template <class T>
T read(std::string_view whole, uint64_t offset) {
  return number_at<T>(part(whole, offset, sizeof(T)).data());
}

template <class T, class Visit>
void for_each(std::string_view records, Visit visit) {
  for (size_t at = 0; at < records.size(); at += sizeof(T)) visit(number_at<T>(&records[at]));
}

// The `count` records that follow the head of a chunk.
std::string_view records_of(std::string_view file, uint32_t offset, uint32_t wanted_tag, size_t record_size) {
  const auto chunk = read<Chunk>(file, offset);
  require_intact(chunk.tag == wanted_tag, "an offset does not lead to its part");
  return part(part(file, offset, chunk.size), sizeof chunk, uint64_t{chunk.count} * record_size);
}

std::vector<std::string_view> read_names(std::string_view file, uint32_t offset, uint32_t count) {
  const auto head = read<Dictionary>(file, offset);
  require_intact(head.magic == tag("CQDB") && head.byte_order == Dictionary{}.byte_order,
                 "an offset does not lead to its part");
  const std::string_view dictionary = part(file, offset, head.size);
  require_intact(head.count == count, "its counts of names disagree");
  const std::string_view places = part(dictionary, head.records_by_number, uint64_t{count} * 4);

  std::vector<std::string_view> names;
  names.reserve(count);
  std::vector<bool> starts_a_record(dictionary.size());
  size_t total = 0;
  for_each<uint32_t>(places, [&](uint32_t place) {
    const auto record = read<Dictionary::Record>(dictionary, place);
    const std::string_view name = part(dictionary, place + sizeof record, record.size);
    total += name.size();
    require_intact(record.number == names.size() && name.ends_with('\0') && total <= dictionary.size(),
                   "a name is not where it should be");
    names.push_back(name.substr(0, name.size() - 1));
    starts_a_record[place] = true;
  });

  uint64_t num_slots = 0;
  for (const Dictionary::Table& table : head.tables) {
    const std::string_view slots = part(dictionary, table.offset, uint64_t{table.num_slots} * sizeof(Dictionary::Slot));
    num_slots += table.num_slots;
    for_each<Dictionary::Slot>(slots, [&](Dictionary::Slot slot) {
      require_intact(slot.record == 0 || (slot.record < dictionary.size() && starts_a_record[slot.record]),
                     "a table of names points at no name");
    });
  }
  require_intact(num_slots == 2 * uint64_t{count}, "its counts of names disagree");
  return names;
}

void check_references(std::string_view file, uint32_t offset, uint32_t wanted_tag, size_t count, size_t num_features) {
  size_t total = 0;
  for_each<uint32_t>(part(records_of(file, offset, wanted_tag, 4), 0, count * 4), [&](uint32_t place) {
    const std::string_view numbers = part(file, uint64_t{place} + 4, uint64_t{read<uint32_t>(file, place)} * 4);
    total += numbers.size() / 4;
    require_intact(total <= num_features, "it refers to more weights than it has");
    for_each<uint32_t>(numbers, [&](uint32_t number) {
      require_intact(number < num_features, "it refers to a weight that it lacks");
    });
  });
}

}  // namespace

void decode_name(std::string_view name, Text& text) {
  text.clear();
  for (const char *at = name.data(), *end = at + name.size(); at < end;) {
    const char* start = at;
    const char32_t character = *at & 0x80 ? read_wide_character(at, end) : *at++;
    const bool is_surrogate = at - start == 3 && *start == '\xed';  // a str may hold one, and is written with it
    if (character != kNoCharacter) {
      text.push_back(character);
    } else if (is_surrogate) {
      text.push_back(0xd000 | (start[1] & 0x3f) << 6 | (start[2] & 0x3f));
    } else {
      text.push_back(0xdc00 | static_cast<uint8_t>(*start));
      at = start + 1;
    }
  }
}

Contents::Contents(std::string_view file) {
  if (!file.starts_with("lCRF")) throw ModelError("this is not a model of CRFsuite");
  if (file.size() < sizeof(Header) || file.size() < read<Header>(file, 0).size) {
    throw ModelError("the model is cut short; copy or save it again");
  }
  const auto header = read<Header>(file, 0);
  require_intact(header.type == Header{}.type && header.version == Header{}.version, "its type or version is unknown");
  require_intact(header.num_labels >= 1 && header.num_labels <= Weights::kMaxLabels, "it has no labels, or too many");
  file = file.substr(0, header.size);

  labels = read_names(file, header.labels, header.num_labels);
  attributes = read_names(file, header.attributes, header.num_attributes);
  features = records_of(file, header.features, tag("FEAT"), sizeof(Feature));
  for_each<Feature>(features, [&](Feature feature) {
    const size_t num_sources = feature.kind == Feature::kState ? attributes.size() : labels.size();
    require_intact(
        feature.kind <= Feature::kTransition && feature.source < num_sources && feature.label < labels.size(),
        "a weight has no attribute or label");
    require_intact(std::abs(feature.weight) <= FLT_MAX, "a weight is not a finite number");
  });
  const size_t num_features = features.size() / sizeof(Feature);
  require_intact(header.unused == 0 || header.unused == num_features, "its counts of weights disagree");
  check_references(file, header.label_references, tag("LFRF"), labels.size(), num_features);
  check_references(file, header.attribute_references, tag("AFRF"), attributes.size(), num_features);
}

WeightArrays<Owned> Contents::weights(ExactWeights* exact) const {
  const size_t num_labels = labels.size();
  Buffer<uint64_t> keys(attributes.size());
  Text text;
  for (size_t at = 0; at < keys.size(); ++at) {
    decode_name(attributes[at], text);
    keys[at] = AttributeHash(text).key();
  }

  // First each attribute's number of weights; then its row, or the cell that its next weight goes to.
  constexpr uint32_t kRow = 1u << 31;
  Buffer<uint32_t> places(attributes.size(), 0);
  for_each<Feature>(features, [&](Feature feature) {
    if (feature.kind == Feature::kState) ++places[feature.source];
  });
  WeightArrays<Owned> out;
  uint32_t num_cells = 0;
  for (uint32_t attribute : in_order_of_keys(keys)) {
    const uint32_t count = places[attribute];
    if (worth_a_row(count, num_labels)) {
      places[attribute] = kRow + out.dense_keys.size();
      out.dense_keys.push_back(keys[attribute]);
    } else if (count > 0) {
      places[attribute] = std::exchange(num_cells, num_cells + count);
      out.sparse_keys.push_back(keys[attribute]);
      out.sparse_sizes.push_back(count);
    }
  }

  out.dense.assign(out.dense_keys.size() * num_labels, 0);
  out.transitions.assign(num_labels * num_labels, 0);
  out.sparse.resize(num_cells);
  out.sparse_labels.resize(num_cells);
  if (exact) {
    exact->states.assign(out.dense.size() + num_cells, 0);
    exact->transitions.assign(out.transitions.size(), 0);
  }
  for_each<Feature>(features, [&](Feature feature) {
    if (feature.kind == Feature::kTransition) {
      const size_t at = feature.source * num_labels + feature.label;
      out.transitions[at] += feature.weight;
      if (exact) exact->transitions[at] += feature.weight;
    } else if (uint32_t& place = places[feature.source]; place >= kRow) {
      const size_t at = (place - kRow) * num_labels + feature.label;
      out.dense[at] += feature.weight;
      if (exact) exact->states[at] += feature.weight;
    } else {
      if (exact) exact->states[out.dense.size() + place] = feature.weight;
      out.sparse_labels[place] = feature.label;
      out.sparse[place++] = feature.weight;
    }
  });
  return out;
}

}  // namespace seqlab::crfsuite
