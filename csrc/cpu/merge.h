// Turns a list of edges into a canonical CSR, in the list's own memory.
#pragma once

#include <cstdint>

#include "job.h"

namespace stone::cpu {

struct EdgeList {
  int32_t* ends;  // each edge's source and then its target
  const float* weights;
  int64_t size;
  int32_t num_nodes;
  bool directed;
};

struct MergedEdges {
  Buffer<int32_t> degrees;  // the rows' columns are at the start of `ends`
  Buffer<float> weights;
  int64_t distinct_arcs;  // different (source, target) pairs
};

// Skips loops and zero weights, and adds up repeats from small to large, so that the order of the
// list never matters. Unless `directed`, an edge is stored both ways, and its two directions add up
// too, except when every edge is listed both ways with one weight.
// Throws std::invalid_argument if an end is not a node or a weight is negative.
MergedEdges merge_edges(const EdgeList& edges, Job& job);

// Given each row's higher neighbours in order, puts its lower ones before them and updates its
// degree. `columns`, and `weights` unless it is null, must have room for twice their entries.
// Throws std::invalid_argument if a column is not a node.
void mirror_edges(int32_t* degrees, int32_t num_nodes, int32_t* columns, float* weights, Job& job);

}  // namespace stone::cpu
