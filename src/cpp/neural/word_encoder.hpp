// The input of the sentence's LSTM that depends on the word alone: its vector, and its characters through a CNN and a
// BiLSTM, if the network has them.
#pragma once

#include <optional>

#include "neural/lstm.hpp"
#include "neural/spelled_word.hpp"

namespace seqlab {

class WordEncoder {
 public:
  WordEncoder(const Tensors& tensors, const NumberMask& number_mask);

  size_t size() const { return word_size_ + num_filters_ + (lstm_ ? 2 * lstm_->size() : 0); }

  // One thread's buffers.
  class Scratch {
    friend class WordEncoder;
    SpelledWord spelling_;
    std::vector<size_t> starts_;  // of each word in characters_, with one more for the end
    Buffer<float> characters_, products_, hidden_;
    std::vector<const float*> folded_;
    std::vector<Lane> lanes_;
    BiLstm::State state_;
  };

  // Writes out[word][size()].
  void encode(std::span<const std::u32string_view> words, float* out, Scratch& scratch) const;

 private:
  void append_characters(Scratch& scratch) const;
  void convolve(float* out, Scratch& scratch) const;
  void recur(float* out, Scratch& scratch) const;
  size_t length(const Scratch& scratch, size_t word) const {
    return scratch.starts_[word + 1] - scratch.starts_[word] - margin_;
  }

  NumberMask number_mask_;
  size_t word_size_, character_size_ = 0, num_filters_ = 0;
  size_t margin_ = 0;  // the zero vectors between words, which pad the CNN's window
  FlatMap words_, characters_;
  Buffer<float> word_vectors_;       // the unknown word's comes first
  Buffer<float> character_vectors_;  // those of the kinds come first
  Matrix filters_;
  Buffer<float> filter_bias_;
  std::optional<BiLstm> lstm_;
};

}  // namespace seqlab
