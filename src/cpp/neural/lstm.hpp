// A BiLSTM whose input is folded: multiplied by its weights beforehand, once for each distinct word or character.
#pragma once

#include <array>

#include "neural/matrix.hpp"
#include "neural/tensors.hpp"

namespace seqlab {

enum Direction : size_t { kForward, kBackward };

class BiLstm {
 public:
  // Reads the tensors whose names begin with `name`. Each step has `num_extras` inputs that are not folded.
  BiLstm(const Tensors& tensors, const std::string& name, size_t num_inputs, size_t num_extras);

  size_t size() const { return size_; }
  size_t hidden_stride() const { return (size_ + 15) / 16 * 16; }
  size_t folded_size() const { return 2 * directions_[kForward].input.width(); }
  size_t max_lanes() const { return directions_[kForward].recurrent.kernels().rows; }

  // Writes folded[row][folded_size()].
  void fold(size_t count, const float* inputs, size_t input_stride, float* folded) const;

  // Makes a lane's extras, in place, of the tanh of rows of `stride` floats. There must be 16 floats to spare.
  void squash(float* rows, size_t count, size_t stride) const;
  size_t extra_stride(size_t stride) const { return stride * directions_[kForward].recurrent.input_bytes(); }

  // The cells and hidden states of a group of lanes.
  class State {
    friend class BiLstm;
    Buffer<float> gates_, cells_;
    Buffer<char> inputs_;
  };

  void reset(State& state) const;

  // Runs at most max_lanes(), the longest first. A second call without a reset carries on where the first ended.
  void run(Direction direction, std::span<const Lane> lanes, size_t extra_stride, State& state) const;

 private:
  struct OneWay {
    Matrix input, recurrent;
    Buffer<float> bias, peepholes;
  };

  size_t size_, num_extras_;
  std::array<OneWay, 2> directions_;
};

}  // namespace seqlab
