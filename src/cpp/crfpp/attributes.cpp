// The engine knows attributes by their keys alone, so their names are spelled from the data once more.
#include "crfpp/model.hpp"

namespace seqlab::crfpp {
namespace {

struct Found {
  std::string name;
  uint64_t key;
  size_t count;
};

std::string spelled(const TemplateLine& line, const Table& table, size_t start, int64_t size, int64_t t) {
  std::string name;
  const auto append = [&](std::u32string_view bytes) { name.append(bytes.begin(), bytes.end()); };
  append(line.head);
  for (const TemplateLine::Cell& cell : line.cells) {
    const int64_t place = t + cell.offset;
    place < 0 || place >= size ? append(boundary_cell(place, size)) : append(table.columns[cell.column][start + place]);
    append(cell.tail);
  }
  return name;
}

// In the order in which CRF++ meets them.
std::vector<Found> find_attributes(const TemplateFeatures& features, const Table& table) {
  std::vector<Found> found;
  FlatMap numbers;
  TemplateKeys maker(features);
  std::vector<uint64_t> keys;
  for (size_t sentence = 0; sentence < table.sentence_ends.size(); ++sentence) {
    const size_t start = table.sentence_start(sentence), size = table.sentence_ends[sentence] - start;
    maker.read(table, start, start + size);
    const auto for_each_hit = [&](auto visit) {
      for (size_t first = 0; const auto* lines : {&features.token_lines, &features.transition_feature_lines}) {
        for (size_t t = first++; t < size; ++t) {
          for (const TemplateLine& line : *lines) visit(line, t);
        }
      }
    };
    keys.clear();
    for_each_hit([&](const TemplateLine& line, size_t t) { numbers.prefetch(keys.emplace_back(maker.key(line, t))); });
    for_each_hit([&, key = keys.begin()](const TemplateLine& line, size_t t) mutable {
      const auto [number, is_new] = numbers.intern(*key);
      if (is_new) found.push_back({spelled(line, table, start, size, t), *key, 0});
      ++found[number].count, ++key;
    });
  }
  return found;
}

}  // namespace

void Model::add_attributes(const TemplateFeatures& features, const Table& table, size_t min_count,
                           const Weights& learned) {
  std::vector<Found> found = find_attributes(features, table);
  std::erase_if(found, [&](const Found& attribute) { return attribute.count < min_count; });
  if (min_count > 1) std::ranges::sort(found, {}, &Found::name);

  const size_t num_labels = learned.num_labels(), stride = learned.stride();
  size_t total = 0;
  for (const Found& attribute : found) total += num_weights_of(attribute.name, num_labels);
  if (total > INT32_MAX) throw DataError("the model is past the limit of 2 billion weights; raise -f");
  weights.reserve(total);
  Lookups lookups;
  Buffer<float> rows;
  for (Found& attribute : found) {
    const bool is_transition_feature = attribute.name.starts_with('B');
    rows.assign(is_transition_feature ? num_labels * stride : stride, 0);
    lookups.add(attribute.key, 0);
    is_transition_feature ? learned.add_transition_features_to(rows.data(), lookups)
                          : learned.add_to(rows.data(), lookups);
    attributes.push_back({std::move(attribute.name), static_cast<uint32_t>(weights.size())});
    for (size_t at = 0; at < rows.size(); at += stride)
      weights.insert(weights.end(), &rows[at], &rows[at] + num_labels);
  }
  std::ranges::sort(attributes, {}, &Attribute::name);
}

}  // namespace seqlab::crfpp
