// Counts rooted walks on the device. Nothing is stored for a walk, and only the counts come back.
#pragma once

#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include <cstdint>

#include "cuda/chunks.cuh"
#include "shared/rooted.h"

namespace stone::gpu {

// One thread takes one walk. Neighbouring threads hold neighbouring fractions, so they take their
// first steps together.
template <class Offset>
struct WalkHome {
  Csr<Offset> csr;
  WalkRequest request;
  Strata strata;
  uint64_t key;
  int32_t* counts;

  STONE_SHARED void operator()(int32_t index) const {
    const int32_t row = index / request.num_walks, root = request.nodes[row];
    const int step = first_return(csr, root, request.length, strata, Stream::of(key, root),
                                  index % request.num_walks);
    if (step == 0) return;
    int32_t* const count = counts + int64_t{row} * (request.length + 1) + step;
#ifdef __CUDA_ARCH__
    atomicAdd(count, 1);
#else
    ++*count;  // the host back end has one thread
#endif
  }
};

struct ReturnSpace {
  DeviceVector<int32_t> nodes, counts;
};

template <class Offset>
Buffer<int32_t> count_returns(const Csr<Offset>& csr, const WalkRequest& request, int64_t max_walks,
                              ReturnSpace& space, Job& job) {
  const int width = request.length + 1;
  const uint64_t key = root_key(request.seed, Purpose::kReturns);
  Buffer<int32_t> counts(request.num_nodes * width);
  for_each_chunk(request, max_walks, space.nodes, job, [&](const WalkRequest& part, int64_t first) {
    const int64_t size = part.num_nodes * width;
    make_room(size, space.counts);
    thrust::fill_n(space.counts.begin(), size, 0);
    thrust::for_each_n(thrust::device, thrust::counting_iterator<int32_t>(0),
                       part.num_nodes * part.num_walks,
                       WalkHome<Offset>{csr, part, Strata(part.num_walks), key, raw(space.counts)});
    thrust::copy_n(space.counts.begin(), size, &counts[first * width]);
  });
  return counts;
}

}  // namespace stone::gpu
