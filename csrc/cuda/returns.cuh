// Counts rooted walks on the device. Nothing is stored for a walk, and only the counts come back.
#pragma once

#include <thrust/fill.h>

#include <cstdint>

#include "cuda/memory.cuh"
#include "cuda/walk.cuh"
#include "shared/rooted.h"

namespace stone::gpu {

// Neighbouring threads hold neighbouring fractions, so they take their first steps together.
template <class Offset>
struct WalkHome {
  Csr<Offset> csr;
  WalkRequest chunk;
  int32_t* counts;
  Strata strata{chunk.num_walks};
  uint64_t key = root_key(chunk.seed, Purpose::kReturns);

  STONE_SHARED void operator()(int32_t index) const {
    const int32_t row = index / chunk.num_walks, root = chunk.nodes[row];
    const int step = first_return(csr, root, chunk.length, strata, Stream::of(key, root),
                                  index % chunk.num_walks);
    if (step != 0) add_one(counts + row * (chunk.length + 1) + step);
  }
};

// Holds the device memory for one chunk, and reuses it for the next.
class ReturnCounter {
 public:
  template <class Offset>
  void count(const Csr<Offset>& csr, const WalkRequest& chunk, int32_t* out) {
    const int64_t size = chunk.num_nodes * (chunk.length + 1);
    make_room(size, counts_);
    thrust::fill_n(counts_.begin(), size, 0);
    for_each_walk(chunk, WalkHome<Offset>{csr, chunk, raw(counts_)});
    download(counts_, size, out);
  }

 private:
  DeviceVector<int32_t> counts_;
};

}  // namespace stone::gpu
