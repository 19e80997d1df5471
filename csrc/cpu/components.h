// Counts a graph's connected components, whichever way its edges point.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <utility>

#include "buffer.h"

namespace stone::cpu {

// Union-find, in 4 bytes a node.
class Components {
 public:
  explicit Components(int32_t num_nodes) : parents_(num_nodes) {
    for (int32_t& parent : parents_) parent = -1;
  }

  // Joins each node to its next degrees[node] neighbours, which must add up to `size`.
  // Throws std::invalid_argument if a neighbour is not a node.
  void join(const int32_t* degrees, const int32_t* neighbours, int64_t size) {
    constexpr int64_t kAhead = 32;
    for (int64_t i = 0, node = 0; i < size; ++node) {
      int32_t own = root(node);
      for (const int64_t end = i + degrees[node]; i < end; ++i) {
        if (i + kAhead < size) __builtin_prefetch(parents_.data() + neighbours[i + kAhead]);
        if (neighbours[i] < 0 || neighbours[i] >= parents_.size()) {
          throw std::invalid_argument("a neighbour is not a node of the graph");
        }
        if (parents_[neighbours[i]] == own) continue;
        int32_t other = root(neighbours[i]);
        if (other == own) continue;
        if (parents_[other] < parents_[own]) std::swap(own, other);
        parents_[own] += std::exchange(parents_[other], own);
      }
    }
  }

  // The number of components, and of those that are a single node.
  std::pair<int64_t, int64_t> count() const {
    int64_t all = 0, single = 0;
    for (const int32_t parent : parents_) {
      all += parent < 0;
      single += parent == -1;
    }
    return {all, single};
  }

 private:
  int32_t root(int32_t node) {
    while (parents_[node] >= 0) {
      if (parents_[parents_[node]] >= 0) parents_[node] = parents_[parents_[node]];
      node = parents_[node];
    }
    return node;
  }

  Buffer<int32_t> parents_;  // for a root, minus the size of its component
};

}  // namespace stone::cpu
