// The GPU algorithm, compiled for Thrust's host back end, against the CPU kernel.
#include <stdexcept>
#include <string>
#include <thread>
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

  static void select(int) {}
  static int64_t free_bytes() {
    return 4 * gpu::kChunksAtOnce * gpu::kBytesPerWalk * room_for_walks;
  }
};

std::unique_ptr<gpu::Counter> upload(const cpu::Graph& graph, int64_t max_walks) {
  HostRuntime::room_for_walks = max_walks;
  return gpu::make_resident<HostRuntime>(graph, 0);
}

// Counts two in three of the patterns of `word_length` steps, in columns of the reverse order.
bool agree_on_words(gpu::Counter& counter, const cpu::Graph& graph, WalkRequest request,
                    int word_length) {
  Job job{2};
  WalkRequest shorter = request;
  shorter.length = word_length;
  const Buffer<uint64_t> codes = cpu::count_patterns(graph, shorter, job).patterns;
  std::vector<Word> words;
  for (int64_t at = 0; at < codes.size(); ++at) {
    if (at % 3 != 1) words.push_back({codes[at], 0});
  }
  const WordList list{words.data(), static_cast<int32_t>(words.size()), word_length};
  for (int32_t at = 0; at < list.size; ++at) words[at].id = list.size - 1 - at;
  request.words = &list;
  return same(counter.count_patterns(request, job), cpu::count_patterns(graph, request, job));
}

bool agree(gpu::Counter& counter, const cpu::Graph& graph, const WalkRequest& request,
           bool directed = false) {
  Job job{2};
  return same(counter.count_patterns(request, job), cpu::count_patterns(graph, request, job)) &&
         agree_on_words(counter, graph, request, request.length) &&
         agree_on_words(counter, graph, request, std::min(request.length, 4)) &&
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

void one_workspace_serves_calls_of_every_size() {
  const TestGraph graph = TestGraph::random(60, false);
  const cpu::Graph prepared = graph.prepare(true);
  const auto counter = upload(prepared, 1000);
  for (const int num_walks : {5, 2000, 1, 40}) {
    CHECK(agree(*counter, prepared, graph.request(num_walks, 3 + num_walks % 7)));
  }
}

void calls_may_overlap() {
  const TestGraph graph = TestGraph::random(200, false);
  const cpu::Graph prepared = graph.prepare(false);
  const auto counter = upload(prepared, 600);
  bool other_agrees = false;
  std::thread other([&] { other_agrees = agree(*counter, prepared, graph.request(70, 5)); });
  CHECK(agree(*counter, prepared, graph.request(30, 6)));
  other.join();
  CHECK(other_agrees);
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
  calls_may_overlap();
  scratch_memory_is_lent_again_only_once_returned();
  running_out_of_memory_advises_the_cpu();
  every_kind_of_graph_gives_the_cpu_counts();
  chunk_boundaries_change_nothing();
  any_list_of_nodes_will_do();
}
