// Turns a list of weighted edges into a canonical CSR.
#pragma once

#include <cstdint>

#include "job.h"

namespace stone::cpu {

struct EdgeList {
  const int32_t* sources;
  const int32_t* targets;
  const float* weights;
  int64_t size;
  int32_t num_nodes;
  bool directed;
};

struct MergedEdges {
  Buffer<int64_t> indptr;
  Buffer<int32_t> indices;
  Buffer<float> weights;
  int64_t distinct_arcs;  // different (source, target) pairs
};

// Skips loops and zero weights, and adds up repeats from small to large, so that the order of the
// list never matters. Unless `directed`, an edge is stored both ways, and its two directions add up
// too, except when every edge is listed both ways with one weight.
// Throws std::invalid_argument if an end is not a node or a weight is negative.
MergedEdges merge_edges(const EdgeList& edges, Job& job);

}  // namespace stone::cpu
