// The nodes near a root, which tell when a walk has strayed too far to come back in time.
#pragma once

#include <array>
#include <cstdint>

#include "shared/step.h"

namespace stone::cpu {

// It may take a far node for a near one, which costs time and changes no count.
class Surroundings {
 public:
  // Marks the nodes one step from `root`, then two, while that costs less than it saves `walks`.
  template <class Offset>
  void map(const Csr<Offset> csr, int32_t root, int walks) {
    const int64_t budget = kMarksPerWalk * walks;
    const int32_t* const neighbours = csr.indices + csr.indptr[root];
    const int64_t degree = csr.degree(root);
    reach_ = 0;
    if (degree > budget) return;
    int64_t marks = degree;
    for (int64_t i = 0; i < degree && marks <= budget; ++i) marks += csr.degree(neighbours[i]);
    reach_ = marks <= budget ? 2 : 1;
    // Marks are never erased: those of earlier roots fall out of range as `one_step_` moves on.
    one_step_ += 2;
    const auto mark_neighbours = [&](int32_t node, uint8_t mark) {
      const int32_t* const end = csr.indices + csr.indptr[node + 1];
      for (const int32_t* next = csr.indices + csr.indptr[node]; next < end; ++next) {
        marks_[slot(*next)] = mark;
      }
    };
    if (reach_ == 2) {
      for (int64_t i = 0; i < degree; ++i) mark_neighbours(neighbours[i], one_step_ + 1);
    }
    mark_neighbours(root, one_step_);
  }

  // Zeroes `going` for nodes that are known to lie more than `steps` from the root.
  void clear_strays(const int32_t* nodes, int size, int steps, int32_t* __restrict going) const {
    if (steps > reach_) return;
    const uint8_t one_step = one_step_;
#pragma GCC unroll 4
    for (int lane = 0; lane < size; ++lane) {
      going[lane] &= static_cast<uint8_t>(marks_[slot(nodes[lane])] - one_step) < steps;
    }
  }

 private:
  static constexpr int kSlots = 1 << 14;
  static constexpr int kMarksPerWalk = 3;

  static int slot(int32_t node) { return node & (kSlots - 1); }

  std::array<uint8_t, kSlots> marks_{};
  uint8_t one_step_ = 0;  // the mark of the root's neighbours; the next is that of theirs
  int reach_ = 0;
};

}  // namespace stone::cpu
