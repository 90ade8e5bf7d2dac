// The layout of CRFsuite's model file, which docs/migrating.md describes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace seqlab::crfsuite {

constexpr uint32_t tag(const char (&name)[5]) { return name[0] | name[1] << 8 | name[2] << 16 | name[3] << 24; }

struct Header {
  uint32_t magic = tag("lCRF"), size, type = tag("FOMC"), version = 100, unused = 0, num_labels, num_attributes;
  uint32_t features, labels, attributes, label_references, attribute_references;  // offsets
};

// Starts the features and both lists of references.
struct Chunk {
  uint32_t tag, size, count;
};

struct [[gnu::packed]] Feature {
  enum Kind : uint32_t { kState, kTransition };

  uint32_t kind, source, label;  // the source is an attribute, or the label before
  double weight;
};

// Starts a dictionary of names. Its offsets count from here.
struct Dictionary {
  static constexpr size_t kTables = 256;
  struct Table {
    uint32_t offset, num_slots;
  };
  struct Slot {
    uint32_t hash, record;
  };
  // The name and a NUL follow.
  struct Record {
    uint32_t number, size;
  };

  uint32_t magic = tag("CQDB"), size, flags = 0, byte_order = 0x62445371, count, records_by_number;
  Table tables[kTables];
};

}  // namespace seqlab::crfsuite
