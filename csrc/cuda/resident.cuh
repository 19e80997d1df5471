// A graph that stays on one GPU, with the workspace that its counts reuse.
//
// The algorithms use Thrust alone, so they also compile for Thrust's host back end, where the tests
// run them. Thrust checks each of its CUDA calls and throws on failure.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>

#include "cuda/counter.h"
#include "cuda/patterns.cuh"
#include "cuda/returns.cuh"

namespace stone::gpu {

// Enough to fill any GPU, and few enough that progress and Ctrl-C stay prompt.
constexpr int64_t kMaxWalksPerChunk = int64_t{1} << 25;

template <class Offset>
class DeviceGraph {
 public:
  DeviceGraph(const Csr<Offset>& host, int32_t num_nodes)
      : indptr_(host.indptr, host.indptr + num_nodes + 1),
        indices_(host.indices, host.indices + host.indptr[num_nodes]) {
    if (host.slots) slots_.assign(host.slots, host.slots + host.indptr[num_nodes]);
  }

  Csr<Offset> csr() const {
    return {raw(indptr_), raw(indices_), slots_.empty() ? nullptr : raw(slots_)};
  }

 private:
  DeviceVector<Offset> indptr_;
  DeviceVector<int32_t> indices_;
  DeviceVector<AliasSlot> slots_;
};

// `Runtime` has a `Scope`, which selects a GPU, and tells that GPU's `free_bytes`.
template <class Runtime, class Offset>
class Resident final : public Counter {
 public:
  Resident(const Csr<Offset>& csr, int32_t num_nodes, int device) : device_(device) {
    const typename Runtime::Scope scope(device_);
    graph_ = std::make_unique<DeviceGraph<Offset>>(csr, num_nodes);
  }

  // Freeing memory opens a context on the current GPU, so that has to be the right one.
  ~Resident() override {
    try {
      const typename Runtime::Scope scope(device_);
      graph_.reset();
      idle_.reset();
    } catch (const std::runtime_error&) {
      // The call that failed first has reported the cause.
    }
  }

  PatternCounts count_patterns(const WalkRequest& request, Job& job) override {
    return with_workspace([&](Workspace& space) {
      return gpu::count_patterns(graph_->csr(), request, space.max_walks, space.patterns, job);
    });
  }

  Buffer<int32_t> count_returns(const WalkRequest& request, Job& job) override {
    return with_workspace([&](Workspace& space) {
      return gpu::count_returns(graph_->csr(), request, space.max_walks, space.returns, job);
    });
  }

 private:
  struct Workspace {
    int64_t max_walks = std::min(kMaxWalksPerChunk, Runtime::free_bytes() / 2 / kBytesPerWalk);
    PatternSpace patterns;
    ReturnSpace returns;
  };

  // A call takes the workspace away, so one that overlaps it makes its own and never waits.
  template <class Count>
  auto with_workspace(const Count& count) {
    const typename Runtime::Scope scope(device_);
    std::unique_ptr<Workspace> space = exchange_idle(nullptr);
    if (!space) space = std::make_unique<Workspace>();
    auto found = count(*space);
    exchange_idle(std::move(space));
    return found;
  }

  std::unique_ptr<Workspace> exchange_idle(std::unique_ptr<Workspace> space) {
    const std::lock_guard lock(mutex_);
    idle_.swap(space);
    return space;
  }

  const int device_;
  std::unique_ptr<DeviceGraph<Offset>> graph_;
  std::unique_ptr<Workspace> idle_;
  std::mutex mutex_;
};

template <class Runtime, class Offset>
std::unique_ptr<Counter> make_resident(const Csr<Offset>& csr, int32_t num_nodes, int device) {
  return std::make_unique<Resident<Runtime, Offset>>(csr, num_nodes, device);
}

template <class Runtime>
std::unique_ptr<Counter> make_resident(const cpu::Graph& graph, int device) {
  return graph.visit(
      [&](const auto& csr) { return make_resident<Runtime>(csr, graph.num_nodes(), device); });
}

}  // namespace stone::gpu
