// Takes each kernel through its boundaries, where the sanitizers can watch. The tests of their
// distributions are in Python.
#include "cpu/kernels.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "check.h"
#include "cpu/batch.h"
#include "cpu/parallel.h"
#include "cpu/tally.h"
#include "graphs.h"

using namespace stone;

void check_against_walks(const PatternCounts& found, const Buffer<int32_t>& walks,
                         const WalkRequest& request) {
  const int32_t* node = walks.data();
  for (int64_t row = 0; row < request.num_nodes; ++row) {
    std::map<uint64_t, int32_t> expected;
    for (int32_t walk = 0; walk < request.num_walks; ++walk) {
      int32_t path[kMaxLength + 1][1];
      for (int i = 0; i <= request.length; ++i) path[i][0] = *node++;
      int64_t code;
      encode(path, request.length, &code);
      ++expected[code];
    }
    int64_t cell = found.indptr[row];
    CHECK(found.indptr[row + 1] - cell == static_cast<int64_t>(expected.size()));
    for (const auto& [code, count] : expected) {
      CHECK(found.patterns[found.columns[cell]] == code && found.counts[cell++] == count);
    }
  }
}

void counts_are_those_of_the_walks_however_they_are_run() {
  const TestGraph graph = TestGraph::random(40, true);
  for (const bool weighted : {false, true}) {
    for (const int length : {1, kMaxNarrowLength, kMaxNarrowLength + 1, kMaxLength}) {
      for (const int num_walks :
           {1, cpu::kRankTile + 1, cpu::kLanes, cpu::kMaxRanked, cpu::kMaxRanked + 1}) {
        const WalkRequest request = graph.request(num_walks, length);
        Job plain{1, Simd::kBaseline}, avx2{2, Simd::kAvx2}, avx512{3, Simd::kAvx512};
        const cpu::Graph narrow = graph.prepare(weighted), wide = graph.prepare(weighted, true);
        const PatternCounts found = cpu::count_patterns(narrow, request, plain);
        check_against_walks(found, cpu::sample_walks(wide, request, avx2), request);
        CHECK(same(found, cpu::count_patterns(narrow, request, avx2)));
        CHECK(same(found, cpu::count_patterns(wide, request, avx512)));
      }
    }
  }
}

void an_empty_graph_gives_empty_results() {
  const TestGraph empty{TestGraph::Neighbours{}};
  const cpu::Graph graph = empty.prepare(false);
  Job job{2};
  const PatternCounts found = cpu::count_patterns(graph, empty.request(5, 3), job);
  CHECK(found.indptr.size() == 1 && found.patterns.size() == 0);
  CHECK(cpu::sample_pairs(graph, {10, 3, 2, 0, 0}, job).centres.size() == 0);
  CHECK(cpu::count_triangles(graph, job).size() == 0);
}

void pairs_one_step_apart_are_edges() {
  const TestGraph graph = TestGraph::random(50, false);
  Job job{2};
  const auto pairs = cpu::sample_pairs(graph.prepare(true), {20'001, kMaxLength, 1, 0, 0}, job);
  CHECK(pairs.centres.size() == 20'001);
  for (int64_t i = 0; i < pairs.centres.size(); ++i) {
    const auto first = graph.indices.begin();
    CHECK(std::binary_search(first + graph.indptr.at(pairs.centres[i]),
                             first + graph.indptr.at(pairs.centres[i] + 1), pairs.contexts[i]));
  }
}

void sampled_edges_are_distinct_and_belong_to_their_node() {
  const TestGraph graph = TestGraph::random(3000, true);
  for (const int32_t fanout : {1, 3, 60, 1000, INT32_MAX}) {
    Job job{2};
    const auto [indptr, edges] = cpu::sample_neighbours(
        graph.prepare(false), {graph.nodes.data(), 3000, static_cast<uint32_t>(fanout), 0, 0}, job);
    for (const int32_t node : graph.nodes) {
      const int32_t first = graph.indptr[node], last = graph.indptr[node + 1];
      CHECK(indptr[node + 1] - indptr[node] == std::min(fanout, last - first));
      for (int64_t i = indptr[node]; i < indptr[node + 1]; ++i) {
        CHECK((i == indptr[node] ? first <= edges[i] : edges[i - 1] < edges[i]) && edges[i] < last);
      }
    }
  }
}

void each_node_of_a_clique_is_in_a_triangle_with_every_pair() {
  constexpr int32_t kSize = 160;
  TestGraph::Neighbours neighbours(kSize);
  for (int32_t a = 0; a < kSize; ++a) {
    for (int32_t b = 0; b < a; ++b) neighbours[a][b] = neighbours[b][a] = 1;
  }
  Job job{2};
  const auto triangles = cpu::count_triangles(TestGraph(neighbours).prepare(false), job);
  CHECK(std::count(triangles.begin(), triangles.end(), (kSize - 1) * (kSize - 2) / 2) == kSize);
}

void every_width_is_multiplied_as_by_the_plain_loop() {
  const TestGraph graph = TestGraph::random(50, true);
  for (int64_t width = 0; width <= 130; ++width) {
    std::vector<float> dense(50 * width), expected;
    for (size_t i = 0; i < dense.size(); ++i) dense[i] = 1.0f / (1 + i % 97);
    for (int64_t cell = 0; cell < 50 * width; ++cell) {
      double sum = 0;
      for (int edge = graph.indptr[cell / width]; edge < graph.indptr[cell / width + 1]; ++edge) {
        sum += double{graph.weights[edge]} * dense[graph.indices[edge] * width + cell % width];
      }
      expected.push_back(static_cast<float>(sum));
    }
    for (const Simd simd : {Simd::kBaseline, Simd::kAvx2, Simd::kAvx512}) {
      Job job{1, simd};
      std::vector<float> found(dense.size());
      cpu::multiply({graph.wide_indptr.data(), graph.indices.data(), graph.weights.data(),
                     dense.data(), 50, 50, width},
                    found.data(), job);
      CHECK(found == expected);
    }
  }
}

void a_graph_too_large_for_the_cache_is_walked_by_the_same_steps() {
  for (const int32_t size : {100, static_cast<int32_t>(cpu::kMaxCachedEdges / 2)}) {
    const TestGraph graph = TestGraph::random(size, true);
    CHECK((graph.indices.size() > cpu::kMaxCachedEdges) == (size > 100));
    const Csr<int32_t> csr{graph.indptr.data(), graph.indices.data(), nullptr};
    Job job;
    const auto walks =
        cpu::sample_walks(graph.prepare(false), {graph.nodes.data(), 100, 9, 6, 7}, job);
    for (int32_t index = 0; index < 100 * 9; ++index) {
      const Stream stream =
          walk_stream(Stream::of(root_key(7, Purpose::kWalks), index / 9), index % 9);
      const int32_t* const path = &walks[index * 7];
      for (int step = 1; step <= 6; ++step) {
        CHECK(path[step] == csr.follow(csr.choose_edge(path[step - 1], edge_word(stream, step))));
      }
    }
  }
}

void an_exception_on_any_worker_reaches_the_caller() {
  for (const int worker : {0, 1}) {
    Job job{2};
    bool caught = false;
    try {
      // The loop is endless unless the exception stops both workers.
      cpu::parallel_for(job, INT64_MAX / 2, 1, [&](const cpu::Block& block) {
        if (block.worker == worker) throw std::runtime_error("stop");
      });
    } catch (const std::runtime_error&) {
      caught = true;
    }
    CHECK(caught);
  }
}

int main() {
  counts_are_those_of_the_walks_however_they_are_run();
  an_empty_graph_gives_empty_results();
  pairs_one_step_apart_are_edges();
  sampled_edges_are_distinct_and_belong_to_their_node();
  each_node_of_a_clique_is_in_a_triangle_with_every_pair();
  every_width_is_multiplied_as_by_the_plain_loop();
  a_graph_too_large_for_the_cache_is_walked_by_the_same_steps();
  an_exception_on_any_worker_reaches_the_caller();
}
