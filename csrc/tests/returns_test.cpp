// The rooted step, and the batched kernel against the plain walk that it must equal.
#include <vector>

#include "check.h"
#include "cpu/kernels.h"
#include "graphs.h"
#include "shared/rooted.h"

using namespace stone;

Buffer<int32_t> count_one_by_one(const cpu::Graph& graph, const WalkRequest& request) {
  const int width = request.length + 1;
  Buffer<int32_t> counts(request.num_nodes * width);
  std::fill(counts.begin(), counts.end(), 0);
  for (int64_t row = 0; row < request.num_nodes; ++row) {
    const int32_t root = request.nodes[row];
    const Stream stream = Stream::of(root_key(request.seed, Purpose::kReturns), root);
    for (int32_t walk = 0; walk < request.num_walks; ++walk) {
      const int step = graph.visit([&](const auto& csr) {
        return first_return(csr, root, request.length, Strata(request.num_walks), stream, walk);
      });
      counts[row * width + step] += step > 0;
    }
  }
  return counts;
}

void check_every_way_of_running(const TestGraph& graph, int32_t num_walks, int length) {
  const WalkRequest request = graph.request(num_walks, length);
  const Buffer<int32_t> expected = count_one_by_one(graph.prepare(false), request);
  Job plain{1, Simd::kBaseline}, avx2{2, Simd::kAvx2}, avx512{3, Simd::kAvx512};
  CHECK(same(expected, cpu::count_returns(graph.prepare(true), request, plain)));
  CHECK(same(expected, cpu::count_returns(graph.prepare(false), request, avx2)));
  CHECK(same(expected, cpu::count_returns(graph.prepare(false, true), request, avx512)));
}

void batches_count_what_single_walks_do() {
  for (const int length : {1, 2, 3, 4, 6, kMaxLength}) {
    for (const int num_walks : {1, 17, 400, 401}) {
      check_every_way_of_running(TestGraph::random(41, false), num_walks, length);
    }
  }
  check_every_way_of_running(TestGraph::random(20'000, false), 12, 5);  // nodes share their marks
  check_every_way_of_running(TestGraph(TestGraph::Neighbours(3)), 5, 4);
  check_every_way_of_running(TestGraph(TestGraph::Neighbours()), 5, 4);
}

// Python refuses directed graphs, but one that claims to be undirected must not be read past its
// end.
void edges_that_run_one_way_are_safe() {
  const TestGraph graph = TestGraph::random(41, true);
  Job job;
  const auto counts = cpu::count_returns(graph.prepare(false), graph.request(50, 6), job);
  CHECK(*std::max_element(counts.begin(), counts.end()) <= 50);
}

void strata_tile_the_range_of_fractions() {
  for (const int32_t num_walks : {1, 2, 3, 200, kMaxWalks}) {
    const Strata strata(num_walks);
    uint32_t next = 0;
    for (int32_t walk = 0; walk < num_walks; ++walk) {
      CHECK(strata.fraction(walk, 0) == next);
      next = strata.fraction(walk, UINT32_MAX) + 1;
      CHECK(std::abs(next - 0x1p32 * (walk + 1) / num_walks) < 2);
    }
  }
}

void choices_stay_uniform_after_hubs_have_used_up_the_fraction() {
  std::vector<int> counts(64);
  for (uint32_t walk = 0; walk < 64'000; ++walk) {
    const Stream stream = Stream::of(1, walk);
    uint32_t fraction = stream[0];
    for (int step = 1; step <= 3; ++step) spend(fraction, 1 << 16, stream[step]);
    ++counts[spend(fraction, 64, stream[4])];
  }
  CHECK(is_uniform(counts));
}

int main() {
  batches_count_what_single_walks_do();
  edges_that_run_one_way_are_safe();
  strata_tile_the_range_of_fractions();
  choices_stay_uniform_after_hubs_have_used_up_the_fraction();
}
