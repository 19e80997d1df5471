#include <algorithm>

#include "cpu/batch.h"
#include "cpu/kernels.h"
#include "cpu/parallel.h"
#include "shared/rooted.h"

namespace stone::cpu {

Buffer<int32_t> count_returns(const Graph& graph, const WalkRequest& request, Job& job) {
  const int width = request.length + 1;
  const uint64_t key = root_key(request.seed, Purpose::kReturns);
  const Strata strata(request.num_walks);
  Buffer<int32_t> counts(request.num_nodes * width);
  parallel_for(job, request.num_nodes, rows_per_block(request), [&](const Block& block) {
    graph.visit([&](const auto& csr) {
      for (int64_t row = block.begin; row < block.end; ++row) {
        const int32_t root = request.nodes[row];
        const Stream stream = Stream::of(key, root);
        int32_t* const out = &counts[row * width];
        std::fill_n(out, width, 0);
        for (int32_t walk = 0; walk < request.num_walks; ++walk) {
          ++out[first_return(csr, root, request.length, strata, stream, walk)];
        }
        out[0] = 0;
      }
    });
    job.nodes_done += block.end - block.begin;
  });
  return counts;
}

}  // namespace stone::cpu
