// Counts walks on a GPU. counter.cu implements this, or absent.cpp in a build without CUDA.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "cpu/graph.h"
#include "job.h"

namespace stone::gpu {

struct Probe {
  std::string device;   // the GPU that would be used; empty if there is no sign of one
  std::string problem;  // why none can be used; empty if it can
};

Probe probe();

// Gives the same results as the CPU kernels of the same names. Threads may share one.
class Counter {
 public:
  virtual ~Counter() = default;
  virtual PatternCounts count_patterns(const WalkRequest& request, Job& job) = 0;
  virtual Buffer<int32_t> count_returns(const WalkRequest& request, Job& job) = 0;
};

// Copies the graph to this process's GPU, where it stays for as long as the counter lives.
std::unique_ptr<Counter> upload(const cpu::Graph& graph);

}  // namespace stone::gpu
