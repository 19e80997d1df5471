#include <stdexcept>

#include "cuda/counter.h"

namespace stone::gpu {

// detect.cmake defines both.
Probe probe() { return {STONE_UNUSED_GPU, "this build has no CUDA kernel, as " STONE_WHY_NO_CUDA}; }

std::unique_ptr<Counter> upload(const cpu::Graph&) { throw std::invalid_argument(probe().problem); }

}  // namespace stone::gpu
