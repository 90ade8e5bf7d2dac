#include "chain/sequence.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/errors.hpp"
#include "chain/viterbi.hpp"

namespace seqlab {
namespace {

// Hundreds of these add up without overflow. A score below its negative is a mask, and counts as impossible.
constexpr float kMaxScore = 1e36f;
constexpr const char* kScoreRule = " is NaN or above 1e36; scores must be finite, or -inf for impossible";

bool usable(float score) { return score <= kMaxScore; }

template <class Number>
void copy_rows(const char* data, ptrdiff_t row_step, ptrdiff_t column_step, size_t num_rows, size_t num_columns,
               float* out, size_t out_stride) {
  const auto copy = [&](ptrdiff_t step) {
    for (size_t row = 0; row < num_rows; ++row, data += row_step, out += out_stride) {
      for (size_t column = 0; column < num_columns; ++column) {
        Number number;
        std::memcpy(&number, data + static_cast<ptrdiff_t>(column) * step,
                    sizeof number);  // it may be unaligned
        out[column] = static_cast<float>(number);
      }
    }
  };
  // A constant step lets the compiler use vectors.
  column_step == sizeof(Number) ? copy(sizeof(Number)) : copy(column_step);
}

// Fills out[row][out_stride], whose padding must be set. Returns the place in it of the first unusable score.
std::optional<size_t> read_matrix(const StridedScores& scores, size_t matrix, size_t num_rows, size_t num_columns,
                                  float* out, size_t out_stride) {
  const char* data = scores.data + static_cast<ptrdiff_t>(matrix) * scores.strides[0];
  (scores.doubles ? copy_rows<double> : copy_rows<float>)(data, scores.strides[1], scores.strides[2], num_rows,
                                                          num_columns, out, out_stride);
  const size_t size = num_rows * out_stride;
  uint32_t any_unusable = 0;
  for (size_t at = 0; at < size; ++at) {
    any_unusable |= !usable(out[at]);
    out[at] = out[at] < -kMaxScore ? kImpossible : out[at];
  }
  if (!any_unusable) return std::nullopt;
  return std::find_if_not(out, out + size, usable) - out;
}

std::string at_token(size_t token) { return "token " + std::to_string(token) + ": "; }

}  // namespace

void SequenceReader::read(const Sequence& sequence) {
  read_transitions(sequence);
  const size_t stride = transitions_.stride();
  emissions_.assign(sequence.num_tokens * stride, 0);
  if (const auto at = read_matrix(sequence.emissions, 0, sequence.num_tokens, num_labels_, emissions(), stride)) {
    throw DataError(at_token(*at / stride) + "the emission of label " + std::to_string(*at % stride) + kScoreRule);
  }
  if (sequence.pinned || sequence.allowed || sequence.gold) constrain(sequence);
}

void SequenceReader::read_transitions(const Sequence& sequence) {
  if (!sequence.per_token && shared_.data && sequence.transitions == shared_) return;
  const size_t num_matrices = sequence.per_token ? std::max<size_t>(sequence.num_tokens, 1) - 1 : 1;
  const size_t size = num_labels_ * num_labels_;
  matrices_.resize(num_matrices * size);
  for (size_t matrix = 0; matrix < num_matrices; ++matrix) {
    if (const auto at = read_matrix(sequence.transitions, matrix, num_labels_, num_labels_, &matrices_[matrix * size],
                                    num_labels_)) {
      throw DataError(at_token(matrix + 1) + "the transition from label " + std::to_string(*at / num_labels_) +
                      " to label " + std::to_string(*at % num_labels_) + kScoreRule);
    }
  }
  transitions_.assign(matrices_.data(), num_labels_, num_labels_, num_matrices);
  shared_ = sequence.per_token ? StridedScores{} : sequence.transitions;
}

Label SequenceReader::checked_label(const int64_t* labels, size_t token, const char* name) const {
  const int64_t label = labels ? labels[token] : -1;
  if (label < -1 || label >= static_cast<int64_t>(num_labels_)) {
    throw DataError(at_token(token) + "the " + name + " label is " + std::to_string(label) + "; give one from 0 to " +
                    std::to_string(num_labels_ - 1) + ", or -1 for none");
  }
  return label == -1 ? kNoLabel : static_cast<Label>(label);
}

void SequenceReader::constrain(const Sequence& sequence) {
  for (size_t token = 0; token < sequence.num_tokens; ++token) {
    float* row = emissions() + token * transitions_.stride();
    if (const Label gold = checked_label(sequence.gold, token, "gold"); gold != kNoLabel) {
      for (size_t label = 0; label < num_labels_; ++label) row[label] += cost_[gold * num_labels_ + label];
    }
    if (const Label pinned = checked_label(sequence.pinned, token, "pinned"); pinned != kNoLabel) {
      for (size_t label = 0; label < num_labels_; ++label) row[label] = label == pinned ? row[label] : kImpossible;
    }
    for (size_t label = 0; sequence.allowed && label < num_labels_; ++label) {
      row[label] = sequence.allowed[token * num_labels_ + label] ? row[label] : kImpossible;
    }
  }
}

void SequenceReader::explain_no_path(const Sequence& sequence) {
  const auto first_empty_row = [&] {
    size_t token = 0;
    for (; token < sequence.num_tokens; ++token) {
      const float* row = emissions() + token * transitions_.stride();
      if (*std::max_element(row, row + num_labels_) == kImpossible) break;
    }
    return token;
  };
  read(sequence);
  const size_t ruled_out = first_empty_row();
  viterbi(emissions(), sequence.num_tokens, transitions_, std::vector<Label>(sequence.num_tokens).data());
  const size_t unreached = first_empty_row();
  throw DataError(at_token(unreached) + "no path is left, because " +
                  (unreached == ruled_out ? "every label is ruled out there"
                                          : "no allowed transition leads to a label that is allowed there"));
}

}  // namespace seqlab
