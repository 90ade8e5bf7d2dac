// A dataset of the caller's own features, with their names.
#pragma once

#include "features/keyed_dataset.hpp"
#include "python/feature_reader.hpp"

namespace seqlab {

struct NamedDataset {
  Dataset data;
  std::vector<uint8_t> names;  // in UTF-8, end to end
  std::vector<uint32_t> name_sizes;

  // Adds the reader's batch. The reader must keep names.
  void add(const FeatureReader& reader) {
    append(reader.batch(), data, [&](size_t feature) {
      const size_t start = names.size();
      reader.spell(feature, names);
      if (names.size() - start > UINT32_MAX) throw DataError("a feature's name is past the limit of 4 GB");
      name_sizes.push_back(names.size() - start);
    });
  }
};

}  // namespace seqlab
