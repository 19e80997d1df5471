// Joins the algorithms to the CUDA runtime.
#include "cuda/counter.h"
#include "cuda/resident.cuh"
#include "cuda/runtime.h"

namespace stone::gpu {
namespace {

__global__ void nothing() {}

}  // namespace

Probe probe() { return probe_with(reinterpret_cast<const void*>(nothing)); }

std::unique_ptr<Counter> upload(const cpu::Graph& graph) {
  return make_resident<CudaRuntime>(graph, own_device());
}

}  // namespace stone::gpu
