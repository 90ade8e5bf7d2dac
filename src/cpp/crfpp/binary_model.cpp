#include <cmath>

#include "crfpp/model.hpp"
#include "formats/utf8.hpp"

namespace seqlab::crfpp {
namespace {

struct [[gnu::packed]] Header {
  uint32_t version, type;
  double cost_factor;
  uint32_t num_weights, num_columns, trie_size;
};

std::string_view take(std::string_view& rest, uint64_t size) {
  if (size > rest.size()) throw ModelError("the model is cut short, or a size in it is out of range");
  return std::exchange(rest, rest.substr(size)).substr(0, size);
}

// A size, and that many bytes of strings that each end with a NUL. Further NULs are padding.
std::vector<std::string_view> take_strings(std::string_view& rest) {
  std::string_view bytes = take(rest, number_at<uint32_t>(take(rest, 4).data()));
  require_intact(bytes.ends_with('\0'), "its labels or templates have no end");
  std::vector<std::string_view> strings;
  while (!bytes.empty()) {
    const std::string_view string = take(bytes, bytes.find('\0') + 1);
    if (string.size() > 1) strings.push_back(string.substr(0, string.size() - 1));
  }
  return strings;
}

std::string joined(const std::vector<std::string>& strings) {
  std::string bytes;
  for (const std::string& string : strings) (bytes += string) += '\0';
  return bytes;
}

// The keys of names that come in sorted order. What a name shares with the one before is not hashed again.
class Keys {
 public:
  explicit Keys(bool as_utf8) : as_utf8_(as_utf8) {}

  uint64_t operator()(std::string_view name, size_t shared) {
    // The last shared character may be shared only in part.
    if (as_utf8_)
      while (shared > 0 && (name[--shared] & 0xc0) == 0x80) {
      }
    if (prefixes_.size() <= name.size()) prefixes_.resize(name.size() + 1);
    AttributeHash hash = prefixes_[shared];
    for (const char *at = name.data() + shared, *end = name.data() + name.size(); at < end;) {
      const char32_t character = as_utf8_ && *at & 0x80 ? read_wide_character(at, end) : static_cast<uint8_t>(*at++);
      if (character == kNoCharacter) throw ModelError("its text is not UTF-8, so only `seqlab crf_test` can run it");
      prefixes_[at - name.data()] = hash = hash + AttributeHash(std::array{character});
    }
    return hash.key();
  }

 private:
  bool as_utf8_;
  std::vector<AttributeHash> prefixes_;
};

}  // namespace

BinaryModel::BinaryModel(std::string_view file) {
  const auto header = number_at<Header>(take(file, sizeof(Header)).data());
  require_intact(header.version == kVersion && header.type == 0, "its type or version is unknown");
  require_intact(std::isfinite(header.cost_factor), "its cost factor is not a number");
  num_columns = header.num_columns;
  labels = take_strings(file);
  templates = take_strings(file);
  require_intact(!labels.empty() && labels.size() <= Weights::kMaxLabels, "it has no labels, or too many");
  trie = take(file, header.trie_size);
  const char* first = take(file, uint64_t{header.num_weights} * sizeof(float)).data();
  require_intact(file.empty() && reinterpret_cast<uintptr_t>(first) % sizeof(float) == 0 &&
                     header.num_weights % labels.size() == 0,
                 "its sizes do not add up");
  weights = {reinterpret_cast<const float*>(first), header.num_weights};
}

BinaryModel::Keyed BinaryModel::keyed(bool as_utf8, std::span<const std::string> plain_lines,
                                      bool has_transition_features) const {
  const size_t num_labels = labels.size();
  Keyed out;
  WeightArrays<Owned>& arrays = out.arrays;
  arrays.transitions.assign(num_labels * num_labels, 0);
  const size_t most_rows = std::min(weights.size() / num_labels, trie.size() / sizeof(TrieCell));
  arrays.dense_keys.reserve(most_rows);
  out.rows.reserve(most_rows);
  Keys keys(as_utf8);
  size_t total = 0;
  walk_trie(trie, [&](std::string_view name, size_t shared, uint32_t first) {
    const size_t size = num_weights_of(name, num_labels);
    total += size;
    require_intact(first % uint32_t(num_labels) == 0 && first + size <= weights.size() && total <= weights.size(),
                   "an attribute's weights are out of range");
    const uint64_t key = keys(name, shared);
    if (!name.starts_with('B')) {
      arrays.dense_keys.push_back(key);
      return out.rows.push_back(first / uint32_t(num_labels));
    }
    const std::span<const float> block = weights.subspan(first, size);
    if (const float times = std::ranges::count(plain_lines, name)) {
      for (size_t at = 0; at < size; ++at) arrays.transitions[at] += times * block[at];
    }
    if (!has_transition_features) return;
    arrays.transition_feature_keys.push_back(key);
    arrays.transition_features.insert(arrays.transition_features.end(), block.begin(), block.end());
  });
  return out;
}

std::string Model::binary_file() const {
  const std::vector<TrieCell> trie = build_trie(attributes);
  const std::string label_bytes = joined(labels);
  std::string template_bytes = joined(templates), file;
  template_bytes.append(-(label_bytes.size() + template_bytes.size()) % 4, '\0');

  const auto append = [&](const auto& items) {
    file.append(reinterpret_cast<const char*>(items.data()), std::span(items).size_bytes());
  };
  append(std::array{Header{kVersion, 0, cost_factor, uint32_t(weights.size()), num_columns,
                           uint32_t(trie.size() * sizeof(TrieCell))}});
  for (const std::string& bytes : {label_bytes, template_bytes}) {
    append(std::array{uint32_t(bytes.size())});
    append(bytes);
  }
  file.reserve(file.size() + std::span(trie).size_bytes() + std::span(weights).size_bytes());
  append(trie);
  append(weights);
  return file;
}

}  // namespace seqlab::crfpp
