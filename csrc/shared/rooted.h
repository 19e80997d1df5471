// One step of a rooted walk, which never turns straight back and ends when it comes home.
//
// A walk is steered by one fraction in [0, 1), held in 32 bits. A node's walks split that range
// evenly between them, so together they spread over the tree of possible walks as evenly as their
// number allows, while each is still a fair sample of its own part.
#pragma once

#include <cstdint>

#include "shared/step.h"

namespace stone {

// Cuts [0, 1) into one part for each walk.
class Strata {
 public:
  explicit Strata(int32_t num_walks) : width_(UINT64_MAX / static_cast<uint64_t>(num_walks)) {}

  // A uniform fraction in the part of `walk`.
  STONE_SHARED uint32_t fraction(uint32_t walk, uint32_t word) const {
    return start(walk) + below(word, start(walk + 1) - start(walk));
  }

 private:
  STONE_SHARED uint32_t start(uint32_t walk) const {
    return static_cast<uint32_t>((walk * width_) >> 32);
  }

  uint64_t width_;  // in units of 2^-64
};

// Spends the leading part of `fraction` on a choice in [0, bound), and refills its low bits.
STONE_SHARED uint32_t spend(uint32_t& fraction, uint32_t bound, uint32_t word) {
  const uint64_t scaled = static_cast<uint64_t>(fraction) * bound + below(word, bound);
  fraction = static_cast<uint32_t>(scaled);
  return static_cast<uint32_t>(scaled >> 32);
}

// After the first step a node has one more neighbour than choices. That last one is never picked,
// and so is free to stand in for the way back.
STONE_SHARED uint32_t avoid_turning_back(uint32_t pick, uint32_t choices, bool turns_back) {
  return turns_back ? choices : pick;
}

// Word 0 of a walk's stream places its fraction, and word `step` refills it.
// Returns the step at which the walk first comes back to `root`, or 0 if it does not.
template <class Offset>
STONE_SHARED int first_return(const Csr<Offset>& csr, int32_t root, int length, Strata strata,
                              Stream root_stream, uint32_t walk) {
  const Stream stream = walk_stream(root_stream, walk);
  uint32_t fraction = strata.fraction(walk, stream[0]);
  int32_t previous = kDeadEnd, node = root;
  for (int step = 1; step <= length; ++step) {
    const auto choices = static_cast<int32_t>(csr.degree(node)) - (step > 1);
    if (choices <= 0) break;
    const uint32_t pick = spend(fraction, choices, stream[step]);
    const int32_t* const list = csr.indices + csr.indptr[node];
    const int32_t next = list[avoid_turning_back(pick, choices, list[pick] == previous)];
    if (next == root) return step;
    previous = node;
    node = next;
  }
  return 0;
}

}  // namespace stone
