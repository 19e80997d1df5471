// The CPU kernels. Callers check the ranges of their arguments.
#pragma once

#include <cstdint>

#include "cpu/graph.h"
#include "job.h"

namespace stone::cpu {

// Walks, anonymises and counts in one pass.
PatternCounts count_patterns(const Graph& graph, const WalkRequest& request, Job& job);

// The walks that count_patterns counts, as (nodes, walks, length + 1), kDeadEnd after a dead end.
Buffer<int32_t> sample_walks(const Graph& graph, const WalkRequest& request, Job& job);

// How many rooted walks first come back to their node at each step, as (nodes, length + 1).
// The graph must be undirected.
Buffer<int32_t> count_returns(const Graph& graph, const WalkRequest& request, Job& job);

struct PairRequest {
  int64_t num_pairs;
  int length;
  int window;  // at least 1
  uint64_t seed;
  uint64_t draw;
};

struct Pairs {
  Buffer<int32_t> centres;
  Buffer<int32_t> contexts;
};

// Skip-gram pairs in random order, or none if the graph has no edge.
Pairs sample_pairs(const Graph& graph, const PairRequest& request, Job& job);

struct NeighbourRequest {
  const int32_t* nodes;
  int64_t num_nodes;
  uint32_t fanout;
  uint64_t seed;
  uint64_t draw;
};

struct SampledEdges {
  Buffer<int64_t> indptr;
  Buffer<int64_t> edges;  // positions in the graph's indices, ascending within a node
};

// Up to `fanout` out-edges of each node, uniformly without replacement.
SampledEdges sample_neighbours(const Graph& graph, const NeighbourRequest& request, Job& job);

// The number of triangles at each node of an undirected graph.
Buffer<int64_t> count_triangles(const Graph& graph, Job& job);

// A (num_rows, num_columns) CSR matrix, with ascending offsets, and a (num_columns, width) array.
struct Product {
  const int64_t* indptr;
  const int32_t* indices;
  const float* values;  // if null, a row's entries are equal and sum to one
  const float* dense;
  int64_t num_rows;
  int64_t num_columns;
  int64_t width;
};

// Writes their (num_rows, width) product to `out`. This is how values are averaged over neighbours.
void multiply(const Product& product, float* out, Job& job);

}  // namespace stone::cpu
