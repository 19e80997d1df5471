// What one GPU thread does: take one walk, and keep it in registers.
//
// Neighbouring threads share a start node, so their first steps read the same cache lines.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include <cstdint>

#include "job.h"
#include "shared/step.h"

namespace stone::gpu {

// Runs `take(index)` for each walk of a chunk. Walk w of row r has the index r * num_walks + w.
template <class Take>
void for_each_walk(const WalkRequest& chunk, const Take& take) {
  thrust::for_each_n(thrust::device, thrust::counting_iterator<int32_t>(0),
                     static_cast<int32_t>(chunk.num_nodes * chunk.num_walks), take);
}

// The graph and the chunk's nodes are on the device.
template <class Offset>
struct Paths {
  Csr<Offset> csr;
  WalkRequest chunk;
  uint64_t key = root_key(chunk.seed, Purpose::kWalks);

  // Fills `path`, and returns the walk's row.
  template <int kPositions>
  STONE_SHARED int32_t take(int32_t index, int32_t (&path)[kPositions][1]) const {
    const int32_t row = index / chunk.num_walks;
    path[0][0] = chunk.nodes[row];
    const Stream stream = walk_stream(Stream::of(key, path[0][0]), index % chunk.num_walks);
    STONE_UNROLL_ON_GPU
    for (int step = 1; step < kPositions; ++step) {
      if (step > chunk.length) break;
      const Offset edge = csr.choose_edge(path[step - 1][0], edge_word(stream, step));
      path[step][0] =
          csr.slots ? csr.follow_weighted(edge, alias_word(stream, step)) : csr.follow(edge);
    }
    return row;
  }
};

STONE_SHARED void add_one(int32_t* count) {
#ifdef __CUDA_ARCH__
  atomicAdd(count, 1);
#else
  ++*count;  // on the host back end, a chunk has one thread
#endif
}

}  // namespace stone::gpu
