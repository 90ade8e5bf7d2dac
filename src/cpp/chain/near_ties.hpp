// Gives the path that another tool would, where float32 cannot tell two paths apart. Such paths often have equal scores
// on paper, as N V N N and N N V N do over unknown words, so the tool's own rounding decides between them.
#pragma once

#include <functional>
#include <vector>

#include "chain/transitions.hpp"

namespace seqlab {

// A sequence's scores in a tool's own precision, and how that tool decodes them. Ties go to the lowest label.
struct ExactScores {
  // What a label's predecessors are compared by.
  enum class Order {
    kEmissionAfterwards,  // before + transition
    kLeftToRight,         // (before + transition) + emission
    kStepFirst,           // before + (transition + emission)
  };

  std::function<double(size_t token, Label label)> emission;
  std::function<double(size_t token, Label from, Label to)> transition;
  Order order;
  bool ends_by_pair = false;  // whether a tie at the last token goes to the lowest label before it
};

// The most that rounding can add to one path's lead over another at a token whose scores each sum up to `num_terms`
// terms. `magnitude` is at least the sum of those terms' sizes.
float rounding_error(size_t num_terms, double magnitude);

// Serves one thread.
class NearTies {
 public:
  // Whether any path may score as high as `path`, if each token's scores can be off by `error`. It takes what `viterbi`
  // has left.
  bool find(const float* lattice, size_t num_tokens, const Transitions& transitions, float error, const Label* path);

  // Decodes again after `find`, among the few labels that it left in the running.
  void settle(const ExactScores& scores, size_t num_tokens, Label* path);

 private:
  // A label off the path. `lag` is the least that a detour from here back to the path can have lost.
  struct Rival {
    size_t token;
    Label label;
    float lag;
  };
  struct Node {
    double score;
    size_t before;  // among nodes_
    Label label;
  };

  std::vector<Rival> rivals_;  // by falling token and label
  std::vector<Node> nodes_;
  std::vector<float> lags_, no_step_;
};

}  // namespace seqlab
