// Walks that move in lock step, so that their cache misses overlap and their arithmetic vectorises.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/graph.h"
#include "cpu/lanes.h"
#include "job.h"
#include "shared/step.h"

namespace stone::cpu {

// More lanes hide more memory latency, until the batch outgrows the L1 cache.
constexpr int kLanes = 13 * kVectorLanes;

// A graph this small stays in the cache, where prefetching only costs time.
constexpr int64_t kMaxCachedEdges = 1 << 18;

class alignas(64) Batch {
 public:
  int32_t path[kMaxLength + 1][kLanes];

  void start(int lane, int32_t node, Stream stream) {
    path[0][lane] = node;
    origins_[lane] = stream.origin;
    salts_[lane] = stream.salt;
  }

  // Fills `path` once every lane has been started.
  void walk(const Graph& graph, int length, const Job& job) {
    graph.visit([&](const auto& csr) {
      run_vectorised(job, [&] {
        const int64_t num_edges = csr.indptr[graph.num_nodes()];
        const bool is_cached = !csr.slots && 0 < num_edges && num_edges <= kMaxCachedEdges;
        if (!is_cached) return csr.slots ? roll<true>(csr, length) : roll<false>(csr, length);
        for (int step = 1; step <= length; ++step) move_in_cache(csr, step);
      });
    });
  }

 private:
  Stream stream(int lane) const { return {origins_[lane], salts_[lane]}; }

  // One step of `roll`, in vectors. A walk that has ended reads node 0 and edge 0 in vain.
  template <class Offset>
  void move_in_cache(const Csr<Offset> csr, int step) {
    alignas(64) Range<Offset> ranges[kLanes];
    alignas(64) Offset edges[kLanes];
    alignas(64) int32_t nodes[kLanes], has_ended[kLanes];
    const int32_t* from = path[step - 1];
    for (int lane = 0; lane < kLanes; ++lane) nodes[lane] = std::max(from[lane], 0);
    gather_ranges(csr.indptr, nodes, kLanes, ranges);
    for (int lane = 0; lane < kLanes; ++lane) {
      const auto degree = static_cast<uint32_t>(ranges[lane].end - ranges[lane].begin);
      const Offset edge = ranges[lane].begin + below(edge_word(stream(lane), step), degree);
      has_ended[lane] = (from[lane] == kDeadEnd) | (degree == 0);
      edges[lane] = has_ended[lane] ? 0 : edge;
    }
    gather(csr.indices, edges, kLanes, nodes);
    for (int lane = 0; lane < kLanes; ++lane) {
      path[step][lane] = has_ended[lane] ? kDeadEnd : nodes[lane];
    }
  }

  // Takes every step of every lane in one stream of moves. A move arrives kLag moves after its edge
  // was chosen and prefetched, so reads from memory never pause between the steps.
  template <bool kWeighted, class Offset>
  void roll(const Csr<Offset> csr, int length) {
    constexpr int kLag = 9 * kVectorLanes;  // the rest of a round is for the offsets to arrive
    alignas(64) uint32_t words[kMaxLength * kLanes],
        alias_words[kWeighted ? kMaxLength * kLanes : 1];
    for (int step = 1; step <= length; ++step) {
      for (int lane = 0, first = (step - 1) * kLanes; lane < kLanes; ++lane) {
        words[first + lane] = edge_word(stream(lane), step);
        if constexpr (kWeighted) alias_words[first + lane] = alias_word(stream(lane), step);
      }
    }
    Offset edges[kMaxLength * kLanes];
    int32_t* const nodes = path[0];  // move m goes from place m to place m + kLanes
    const auto choose = [&](int move) {
      edges[move] = csr.choose_edge(nodes[move], words[move]);
      kWeighted ? prefetch(csr.slots, edges[move]) : prefetch(csr.indices, edges[move]);
    };
    const auto arrive = [&](int move) {
      const int32_t node =
          kWeighted ? csr.follow_weighted(edges[move], alias_words[move]) : csr.follow(edges[move]);
      nodes[move + kLanes] = node;
      prefetch(csr.indptr, node);
    };
    const int moves = length * kLanes;
    for (int move = 0; move < kLag; ++move) choose(move);
#pragma GCC unroll 4
    for (int move = kLag; move < moves; ++move) {
      choose(move);
      arrive(move - kLag);
    }
    for (int move = moves - kLag; move < moves; ++move) arrive(move);
  }

  uint32_t origins_[kLanes];
  uint32_t salts_[kLanes];
};

// Enough rows of a request to make a block's fixed costs small, and few enough to stay in cache.
inline int64_t rows_per_block(const WalkRequest& request) {
  return std::max(1, 50 * kLanes / request.num_walks);
}

// Walks rows [begin, end) of `request` and calls `use(batch, first, size)` for each batch, whose
// first `size` lanes are walks `first` onwards of those rows. A batch may span several nodes.
template <class Use>
void for_each_batch(const Graph& graph, const WalkRequest& request, int64_t begin, int64_t end,
                    const Job& job, const Use& use) {
  const uint64_t key = root_key(request.seed, Purpose::kWalks);
  Batch batch;
  int64_t row = begin;
  int32_t walk = 0;
  for (int64_t first = 0; row < end; first += kLanes) {
    int size = 0;
    while (size < kLanes && row < end) {
      const int32_t node = request.nodes[row];
      const Stream stream = Stream::of(key, node);
      const int run = std::min(kLanes - size, request.num_walks - walk);
      for (int i = 0; i < run; ++i) batch.start(size + i, node, walk_stream(stream, walk + i));
      size += run;
      walk += run;
      if (walk == request.num_walks) {
        walk = 0;
        ++row;
      }
    }
    for (int lane = size; lane < kLanes; ++lane) batch.start(lane, kDeadEnd, {});
    batch.walk(graph, request.length, job);
    use(batch, first, size);
  }
}

}  // namespace stone::cpu
