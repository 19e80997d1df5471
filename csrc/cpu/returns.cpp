// Counts what `first_return` would, faster: a node's walks move in lock step, and each is dropped
// as soon as it has ended or has strayed too far to come back in time.
#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "cpu/batch.h"
#include "cpu/kernels.h"
#include "cpu/parallel.h"
#include "shared/rooted.h"

namespace stone::cpu {
namespace {

constexpr int kRootedLanes = 512;
constexpr int kVector = 16;

// A set of nodes that may wrongly claim a few more, which costs time and changes no count.
class RoughSet {
 public:
  static constexpr int kSlots = 1 << 14;

  void clear() { ++stamp_; }
  void add(const int32_t* first, const int32_t* last) {
    const uint8_t stamp = stamp_;
    for (; first < last; ++first) slots_[*first & (kSlots - 1)] = stamp;
  }
  bool may_hold(int32_t node) const { return slots_[node & (kSlots - 1)] == stamp_; }

 private:
  std::array<uint8_t, kSlots> slots_{};
  uint8_t stamp_ = 0;
};

template <class Offset>
class alignas(128) RootedBatch {
 public:
  RootedBatch(const Csr<Offset>& csr, const WalkRequest& request)
      : csr_(csr), request_(request), strata_(request.num_walks) {}

  void count(int32_t root, int32_t* counts) {
    std::fill_n(counts, request_.length + 1, 0);
    if (csr_.degree(root) == 0) return;
    root_ = root;
    stream_ = Stream::of(root_key(request_.seed, Purpose::kReturns), root);
    for (int32_t first = 0; first < request_.num_walks; first += kRootedLanes) {
      start(first, std::min(kRootedLanes, request_.num_walks - first));
      for (int step = 1; step <= request_.length && size_ > 0; ++step) {
        if (step == 3 && first == 0) map_surroundings();
        const int steps_left = request_.length - step + 1;
        if (step > 2 && steps_left <= reach_) drop_strays(within_[steps_left - 1]);
        if (step > 1) drop_ended();
        choose_edges(step);
        counts[step] += follow_edges();
      }
    }
  }

 private:
  const int32_t* begin(int32_t node) const { return csr_.indices + csr_.indptr[node]; }
  const int32_t* end(int32_t node) const { return csr_.indices + csr_.indptr[node + 1]; }
  int padded_size() const { return (size_ + kVector - 1) & -kVector; }

  // Notes the nodes within one step of the root, and two, for as long as that saves time.
  void map_surroundings() {
    const int64_t budget = std::min(RoughSet::kSlots / 4, 6 * request_.num_walks);
    int64_t edges = csr_.degree(root_);
    reach_ = 0;
    if (edges > budget) return;
    within_[0].clear();
    within_[0].add(begin(root_), end(root_));
    reach_ = 1;
    for (const int32_t* next = begin(root_); next < end(root_); ++next) edges += csr_.degree(*next);
    if (edges > budget) return;
    within_[1].clear();
    within_[1].add(begin(root_), end(root_));
    for (const int32_t* next = begin(root_); next < end(root_); ++next) {
      within_[1].add(begin(*next), end(*next));
    }
    reach_ = 2;
  }

  void start(int32_t first_walk, int size) {
    size_ = size;
    const Offset first_edge = csr_.indptr[root_];
    const uint32_t degree = csr_.degree(root_);
    const int32_t root = root_;
    const Stream stream = stream_;
    const Strata strata = strata_;
    for (int lane = 0, lanes = padded_size(); lane < lanes; ++lane) {
      const uint32_t walk = walks_[lane] = first_walk + lane;
      fractions_[lane] = strata.fraction(walk, walk_stream(stream, walk)[0]);
      nodes_[lane] = root;
      previous_[lane] = kDeadEnd;
      first_edges_[lane] = first_edge;
      choices_[lane] = degree;
    }
  }

  void move_lane(int from, int to) {
    walks_[to] = walks_[from];
    fractions_[to] = fractions_[from];
    nodes_[to] = nodes_[from];
    previous_[to] = previous_[from];
  }

  void drop_strays(const RoughSet& near) {
    int kept = 0;
    for (int lane = 0, size = size_; lane < size; ++lane) {
      const bool keep = near.may_hold(nodes_[lane]);
      move_lane(lane, kept);
      kept += keep;
    }
    size_ = kept;
  }

  void drop_ended() {
    const Csr<Offset> csr = csr_;
    const int32_t root = root_;
    int kept = 0;
    for (int lane = 0, size = size_; lane < size; ++lane) prefetch(csr.indptr, nodes_[lane]);
    for (int lane = 0, size = size_; lane < size; ++lane) {
      const int32_t node = nodes_[lane];
      const Offset first_edge = csr.indptr[node];
      const uint32_t degree = csr.degree(node);
      move_lane(lane, kept);
      first_edges_[kept] = first_edge;
      choices_[kept] = degree - 1;
      kept += (degree > 1) & (node != root);
    }
    size_ = kept;
  }

  void choose_edges(int step) {
    const Stream stream = stream_;
    for (int lane = 0, lanes = padded_size(); lane < lanes; ++lane) {
      const uint32_t word = walk_stream(stream, walks_[lane])[step];
      picks_[lane] = spend(fractions_[lane], choices_[lane], word);
    }
  }

  // Returns the number of walks that came home.
  int32_t follow_edges() {
    const int32_t* const indices = csr_.indices;
    const int32_t root = root_;
    const int size = size_;
    int32_t returned = 0;
    for (int lane = 0; lane < size; ++lane) prefetch(indices, first_edges_[lane] + picks_[lane]);
    for (int lane = 0; lane < size; ++lane) {
      const int32_t next =
          step_onward(indices + first_edges_[lane], picks_[lane], choices_[lane], previous_[lane]);
      previous_[lane] = nodes_[lane];
      nodes_[lane] = next;
      returned += next == root;
    }
    return returned;
  }

  template <class T>
  using Lanes = T[kRootedLanes];

  Lanes<Offset> first_edges_{};
  Lanes<uint32_t> walks_{}, fractions_{}, choices_{}, picks_{};
  Lanes<int32_t> nodes_{}, previous_{};
  RoughSet within_[2];
  int reach_ = 0;  // how many of `within_` describe this root
  int size_ = 0;
  int32_t root_ = 0;
  Stream stream_{};
  const Csr<Offset> csr_;
  const WalkRequest request_;
  const Strata strata_;
};

}  // namespace

Buffer<int32_t> count_returns(const Graph& graph, const WalkRequest& request, Job& job) {
  const int width = request.length + 1;
  Buffer<int32_t> counts(request.num_nodes * width);
  parallel_for(job, request.num_nodes, 4 * rows_per_block(request), [&](const Block& block) {
    graph.visit([&](const auto& csr) {
      RootedBatch batch(csr, request);
      run_vectorised(job, [&] {
        for (int64_t row = block.begin; row < block.end; ++row) {
          batch.count(request.nodes[row], &counts[row * width]);
        }
      });
    });
    job.nodes_done += block.end - block.begin;
  });
  return counts;
}

}  // namespace stone::cpu
