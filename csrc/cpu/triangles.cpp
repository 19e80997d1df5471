// Each edge points from its end of lower degree to the other. No node then has more than
// sqrt(2 * edges) out-edges, and each triangle is found once, from its lowest corner.
#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "cpu/kernels.h"
#include "cpu/parallel.h"
#include "cpu/simd.h"

namespace stone::cpu {
namespace {

constexpr int64_t kNodesPerBlock = 128;

struct UpwardGraph {
  Buffer<int64_t> indptr;
  Buffer<int32_t> indices;

  const int32_t* begin(int32_t node) const { return indices.data() + indptr[node]; }
  const int32_t* end(int32_t node) const { return indices.data() + indptr[node + 1]; }

  // Edges are visited in storage order, so the lists that they lead to are known in advance.
  [[gnu::always_inline]] void prefetch_after(const int32_t* edge) const {
    constexpr int kAhead = 8;
    if (indices.end() - edge <= 2 * kAhead) return;
    prefetch(indptr.data(), edge[2 * kAhead]);
    prefetch(begin(edge[kAhead]), 0);
    prefetch(end(edge[kAhead]), -1);
  }
};

template <class Offset>
UpwardGraph point_upward(const Csr<Offset>& csr, int32_t num_nodes, Job& job) {
  const auto for_each_node = [&](const auto& body) {
    parallel_for(job, num_nodes, 32 * kNodesPerBlock, [&](const Block& block) {
      for (auto node = static_cast<int32_t>(block.begin); node < block.end; ++node) {
        const auto order = [&](int32_t v) { return int64_t{csr.degree(v)} << 32 | v; };
        const auto is_above = [&, own = order(node)](int32_t v) { return order(v) > own; };
        body(node, csr.indices + csr.indptr[node], csr.indices + csr.indptr[node + 1], is_above);
      }
    });
  };
  UpwardGraph upward{Buffer<int64_t>(int64_t{num_nodes} + 1), {}};
  upward.indptr[0] = 0;
  for_each_node([&](int32_t node, const int32_t* begin, const int32_t* end, auto is_above) {
    upward.indptr[node + 1] = std::count_if(begin, end, is_above);
  });
  std::partial_sum(upward.indptr.begin(), upward.indptr.end(), upward.indptr.begin());
  upward.indices = Buffer<int32_t>(upward.indptr[num_nodes]);
  for_each_node([&](int32_t node, const int32_t* neighbour, const int32_t*, auto is_above) {
    for (int64_t out = upward.indptr[node]; out < upward.indptr[node + 1]; ++neighbour) {
      upward.indices[out] = *neighbour;
      out += is_above(*neighbour);
    }
  });
  return upward;
}

// Finds a node's position in one sorted neighbour list in constant time, from two bits a node.
class ListIndex {
 public:
  void reserve(int32_t num_nodes) { words_.resize(num_nodes / 32 + 1); }

  void add(const int32_t* list, uint32_t size) {
    for (uint32_t position = size; position-- > 0;) {
      Word& word = words_[list[position] >> 5];
      word = {word.members | bit(list[position]), position};
    }
  }

  void remove(const int32_t* list, uint32_t size) {
    for (uint32_t position = 0; position < size; ++position) words_[list[position] >> 5] = {};
  }

  // Calls `use` with the position of each node that is also in [begin, end). The matches are first
  // gathered in a mask, so that neither few nor many of them cause mispredicted branches.
  template <class Use>
  void for_each_common(const int32_t* begin, const int32_t* end, const Use& use) const {
    while (begin < end) {
      const int64_t size = std::min<int64_t>(64, end - begin);
      uint64_t matches = 0;
      for (int64_t i = size - 1; i >= 0; --i) {
        matches = 2 * matches + ((words_[begin[i] >> 5].members >> (begin[i] & 31)) & 1);
      }
      for (; matches != 0; matches &= matches - 1) {
        const int32_t node = begin[__builtin_ctzll(matches)];
        const Word word = words_[node >> 5];
        use(word.first_position + __builtin_popcount(word.members & (bit(node) - 1)));
      }
      begin += size;
    }
  }

 private:
  struct Word {
    uint32_t members;
    uint32_t first_position;
  };

  static uint32_t bit(int32_t node) { return uint32_t{1} << (node & 31); }

  std::vector<Word> words_;
};

using Totals = std::vector<std::atomic<int64_t>>;

struct alignas(128) Worker {
  ListIndex index;
  std::vector<int64_t> at_upper;  // tallied here first: one atomic add an edge, not a triangle

  void count_from(int32_t lowest, const UpwardGraph& upward, Totals& totals) {
    const int32_t* upper = upward.begin(lowest);
    const auto size = static_cast<uint32_t>(upward.end(lowest) - upper);
    if (size < 2) return;
    index.add(upper, size);
    at_upper.assign(size, 0);
    int64_t at_lowest = 0;
    for (uint32_t i = 0; i < size; ++i) {
      upward.prefetch_after(upper + i);
      index.for_each_common(upward.begin(upper[i]), upward.end(upper[i]), [&](size_t position) {
        ++at_upper[position];
        ++at_upper[i];
        ++at_lowest;
      });
    }
    index.remove(upper, size);
    if (at_lowest == 0) return;
    totals[lowest] += at_lowest;
    for (uint32_t i = 0; i < size; ++i) {
      if (at_upper[i] != 0) totals[upper[i]] += at_upper[i];
    }
  }
};

}  // namespace

Buffer<int64_t> count_triangles(const Graph& graph, Job& job) {
  const int32_t num_nodes = graph.num_nodes();
  const UpwardGraph upward =
      graph.visit([&](const auto& csr) { return point_upward(csr, num_nodes, job); });
  Totals totals(num_nodes);
  std::vector<Worker> workers(job.threads);
  parallel_for(job, num_nodes, kNodesPerBlock, [&](const Block& block) {
    Worker& worker = workers[block.worker];
    worker.index.reserve(num_nodes);
    run_vectorised(job, [&] {
      for (auto node = static_cast<int32_t>(block.begin); node < block.end; ++node) {
        worker.count_from(node, upward, totals);
      }
    });
    job.nodes_done += block.end - block.begin;
  });
  Buffer<int64_t> triangles(num_nodes);
  std::copy(totals.begin(), totals.end(), triangles.begin());
  return triangles;
}

}  // namespace stone::cpu
