#include "features/fields.hpp"

#include <bit>

#include "base/flat_map.hpp"

namespace seqlab {

void FieldStage::mark(DocumentView& document, Marks& marks) const {
  static const uint64_t kColon = hash_text({U":", 1});
  const std::span<const uint64_t> folded = document.folded();
  const auto word = [&](size_t row) { return document.table->words()[document.start + row]; };
  const auto kind = [&](size_t row) { return word(row).empty() ? CharKind::space : char_kind(word(row)[0]); };
  for (Mark mark : {kField, kFieldPlace, kEcho}) marks[mark].assign(folded.size(), 0);

  FlatMap first_rows(64);
  uint64_t label = 0;
  size_t place = 0;
  document.for_each_sentence([&](size_t start, size_t end) {
    if (place > 1) label = 0;
    for (size_t row = start - document.start; row < end - document.start; ++row) {
      if (folded[row] == kColon && row > 0) {
        const size_t last = row - 1 - (row > 1 && kind(row - 1) == CharKind::other);  // Tel.:
        if (is_letter(kind(last))) {
          label = folded[last], place = 0;
          continue;
        }
      }
      const bool is_telling = word(row).size() > 2;
      if (const uint32_t first = is_telling ? first_rows.find(folded[row]) : FlatMap::kMissing;
          first != FlatMap::kMissing) {
        marks[kEcho][row] = marks[kField][first];
      }
      if (!label || ++place > kValueTokens) continue;
      marks[kField][row] = label;
      marks[kFieldPlace][row] = mix(std::bit_width(place), 0);
      if (is_telling && place <= kEchoedTokens) first_rows.insert(folded[row], row);
    }
  });
}

}  // namespace seqlab
