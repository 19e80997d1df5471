// The GPU algorithm, compiled for Thrust's host back end, against the CPU kernel.
#include <stdexcept>
#include <string>
#include <vector>

#include "check.h"
#include "cpu/kernels.h"
#include "cuda/resident.cuh"
#include "graphs.h"

using namespace stone;

struct HostRuntime {
  struct Scope {
    explicit Scope(int) {}
  };

  static inline int64_t room_for_walks = 0;
  static inline int workspaces = 0;

  static int64_t free_bytes() {
    ++workspaces;
    return 2 * gpu::kBytesPerWalk * room_for_walks;
  }
};

std::unique_ptr<gpu::Counter> upload(const cpu::Graph& graph, int64_t max_walks) {
  HostRuntime::room_for_walks = max_walks;
  return gpu::make_resident<HostRuntime>(graph, 0);
}

bool agree(gpu::Counter& counter, const cpu::Graph& graph, const WalkRequest& request,
           bool directed = false) {
  Job job{2};
  return same(counter.count_patterns(request, job), cpu::count_patterns(graph, request, job)) &&
         (directed ||
          same(counter.count_returns(request, job), cpu::count_returns(graph, request, job)));
}

bool agree(const cpu::Graph& graph, const WalkRequest& request, int64_t max_walks,
           bool directed = false) {
  return agree(*upload(graph, max_walks), graph, request, directed);
}

void every_kind_of_graph_gives_the_cpu_counts() {
  for (const bool directed : {false, true}) {
    const TestGraph graph = TestGraph::random(300, directed);
    for (const bool weighted : {false, true}) {
      for (const bool wide : {false, true}) {
        for (const int length : {1, 10, kMaxLength}) {
          CHECK(agree(graph.prepare(weighted, wide), graph.request(50, length), 1 << 20, directed));
        }
      }
    }
  }
}

void chunk_boundaries_change_nothing() {
  const TestGraph graph = TestGraph::random(60, false);
  // Less than a row, exactly one, a size that divides the rows, one that does not, and around all.
  for (const int64_t max_walks : {0, 29, 30, 31, 600, 7 * 30, 1799, 1800, 1801}) {
    CHECK(agree(graph.prepare(true), graph.request(30, 8), max_walks));
  }
}

void any_list_of_nodes_will_do() {
  const TestGraph graph = TestGraph::random(60, false);
  const std::vector<int32_t> nodes{59, 4, 4, 0, 17};
  for (const int64_t size : {0, 1, 5}) {
    CHECK(agree(graph.prepare(false), {nodes.data(), size, 40, 6, 3}, 80));
  }
  const TestGraph no_edges{TestGraph::Neighbours(3)};
  CHECK(agree(no_edges.prepare(false), no_edges.request(4, 2), 8));
}

void progress_is_reported_after_each_chunk() {
  const TestGraph graph = TestGraph::random(25, false);
  std::vector<int64_t> reports;
  Job job{1, Simd::kBaseline, [&](int64_t done) { reports.push_back(done); }};
  upload(graph.prepare(false), 100)->count_patterns(graph.request(10, 4), job);
  reports.resize(3);
  CHECK(reports == (std::vector<int64_t>{10, 20, 25}));
}

void one_workspace_serves_calls_of_every_size() {
  const TestGraph graph = TestGraph::random(60, false);
  const cpu::Graph prepared = graph.prepare(true);
  const auto counter = upload(prepared, 1000);
  HostRuntime::workspaces = 0;
  for (const int num_walks : {5, 2000, 1, 40}) {
    CHECK(agree(*counter, prepared, graph.request(num_walks, 3 + num_walks % 7)));
  }
  CHECK(HostRuntime::workspaces == 1);
}

void a_call_may_start_while_another_runs() {
  const TestGraph graph = TestGraph::random(60, false);
  const cpu::Graph prepared = graph.prepare(false);
  const auto counter = upload(prepared, 600);
  Job plain, interrupted{1, Simd::kBaseline,
                         [&](int64_t) { CHECK(agree(*counter, prepared, graph.request(7, 5))); }};
  CHECK(same(counter->count_returns(graph.request(30, 6), interrupted),
             cpu::count_returns(prepared, graph.request(30, 6), plain)));
}

void scratch_memory_is_lent_again_only_once_returned() {
  gpu::ScratchAllocator scratch;
  char* const first = scratch.allocate(100);
  CHECK(scratch.allocate(100) != first);
  scratch.deallocate(first, 100);
  CHECK(scratch.allocate(50) == first);
}

void running_out_of_memory_advises_the_cpu() {
  std::string message;
  try {
    gpu::DeviceVector<int64_t> too_large;
    gpu::make_room(size_t{1} << 55, too_large);
  } catch (const std::invalid_argument& error) {
    message = error.what();
  }
  CHECK(message.find("device=cpu") != std::string::npos);
}

int main() {
  one_workspace_serves_calls_of_every_size();
  a_call_may_start_while_another_runs();
  scratch_memory_is_lent_again_only_once_returned();
  running_out_of_memory_advises_the_cpu();
  every_kind_of_graph_gives_the_cpu_counts();
  chunk_boundaries_change_nothing();
  any_list_of_nodes_will_do();
  progress_is_reported_after_each_chunk();
}
