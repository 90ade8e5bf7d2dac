#include <pybind11/stl.h>

#include "neural/network.hpp"
#include "python/convert.hpp"

namespace seqlab {
namespace {

std::shared_ptr<Network> make_network(const std::map<std::string, Array<float>>& floats,
                                      const std::map<std::string, Array<uint64_t>>& keys,
                                      std::shared_ptr<FeatureSet> features, const NumberMask& number_mask) {
  Tensors tensors;
  for (const auto& [name, array] : floats) {
    tensors.floats[name] = {view(array), std::vector<size_t>(array.shape(), array.shape() + array.ndim())};
  }
  for (const auto& [name, array] : keys) tensors.keys[name] = view(array);
  py::gil_scoped_release released;
  return std::make_shared<Network>(tensors, std::move(features), number_mask);
}

// The number of each token's word. For each word, its keys as written and folded, and the start of its characters.
// For each of those, its key and its kind.
py::tuple spell(const Table& table, const NumberMask& number_mask) {
  FlatMap numbers;
  SpelledWord spelling;
  Buffer<int64_t> words(table.num_tokens()), starts{0}, kinds;
  Buffer<uint64_t> written, folded, characters;
  for (size_t row = 0; row < words.size(); ++row) {
    const auto [number, is_new] = numbers.intern(hash_text(table.words()[row]));
    words[row] = number;
    if (!is_new) continue;
    spelling.assign(table.words()[row], number_mask);
    written.push_back(spelling.written);
    folded.push_back(spelling.folded);
    for (char32_t character : spelling.characters) {
      characters.push_back(character_key(character));
      kinds.push_back(static_cast<int64_t>(char_kind(character)));
    }
    starts.push_back(characters.size());
  }
  return py::make_tuple(to_array(std::move(words)), to_array(std::move(written)), to_array(std::move(folded)),
                        to_array(std::move(starts)), to_array(std::move(characters)), to_array(std::move(kinds)));
}

// The keys of a dataset's features, and 1 for each that is public. Then the starts, items and values of each token's
// features that are public or known, on one level.
py::tuple token_features(const Dataset& dataset, const Array<uint64_t>& known_keys) {
  FlatMap known;
  for (uint64_t key : view(known_keys)) known.intern(key);
  Buffer<uint8_t> is_public;
  for (const GroupCounter& counter : dataset.features.group_counters) is_public.push_back(counter.is_public());
  Lists flat;
  const auto append = [&](const Lists& lists, size_t list) {
    for (const uint32_t& feature : lists[list]) {
      if (!is_public[feature] && !known.contains(dataset.features.keys[feature])) continue;
      flat.items.push_back(feature);
      flat.values.push_back(lists.value_of(feature));
    }
  };
  for (size_t token = 0; token < dataset.num_tokens(); ++token) {
    append(dataset.token_features, token);
    for (uint32_t entry : dataset.token_entries[token]) append(dataset.entry_features, entry);
    flat.close();
  }
  return py::make_tuple(to_array(dataset.features.keys), to_array(std::move(is_public)),
                        to_array(std::move(flat.starts)), to_array(std::move(flat.items)),
                        to_array(std::move(flat.values)));
}

}  // namespace

void register_neural(py::module_ module) {
  module.attr("NUM_CHARACTER_KINDS") = kNumCharKinds;
  module.attr("MAX_SIZE") = Tensors::kMaxSize;
  module.def("spell", spell);
  module.def("token_features", token_features);
  py::class_<Network, ScorerFactory, std::shared_ptr<Network>>(module, "Network").def(py::init(&make_network));
}

}  // namespace seqlab
