// Takes a request to the device in parts that fit its memory.
#pragma once

#include <thrust/copy.h>

#include <algorithm>
#include <cstdint>

#include "cuda/memory.cuh"
#include "job.h"

namespace stone::gpu {

// A chunk of patterns takes 36 bytes a walk, and a sort up to 24 more. Returns take less.
constexpr int64_t kBytesPerWalk = 64;

// Calls `use(part, first_row)` on chunks of whole rows, as many as fit in `max_walks` and at least
// one. Each part's nodes are on the device, in `nodes`.
template <class Use>
void for_each_chunk(const WalkRequest& request, int64_t max_walks, DeviceVector<int32_t>& nodes,
                    Job& job, const Use& use) {
  // A row of returns can outweigh one walk, though never two.
  const int64_t rows_per_chunk = std::max<int64_t>(1, max_walks / std::max(2, request.num_walks));
  for (int64_t first = 0; first < request.num_nodes; first += rows_per_chunk) {
    WalkRequest part = request;
    part.num_nodes = std::min(rows_per_chunk, request.num_nodes - first);
    make_room(part.num_nodes, nodes);
    thrust::copy_n(request.nodes + first, part.num_nodes, nodes.begin());
    part.nodes = raw(nodes);
    use(part, first);
    job.poll(job.nodes_done += part.num_nodes);
  }
}

}  // namespace stone::gpu
