// A graph that stays on one GPU, with the workspace that its counts reuse.
//
// The algorithms use Thrust alone, so they also compile for Thrust's host back end, where the tests
// run them. Thrust checks each of its CUDA calls and throws on failure.
#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

#include "cpu/parallel.h"
#include "cuda/counter.h"
#include "cuda/patterns.cuh"
#include "cuda/returns.cuh"
#include "cuda/words.cuh"

namespace stone::gpu {

constexpr int kChunksAtOnce = 4;
constexpr int64_t kMostChunkBytes = int64_t{1} << 28;
// A chunk of patterns takes up to 36 bytes a walk, and a sort up to 24 more.
constexpr int64_t kBytesPerWalk = 64;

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

// `Runtime` has a `Scope` and a `select`, which choose a GPU, and tells that GPU's `free_bytes`.
template <class Runtime, class Offset>
class Resident final : public Counter {
 public:
  Resident(const Csr<Offset>& csr, int32_t num_nodes, int device) : device_(device) {
    const typename Runtime::Scope scope(device_);
    graph_ = std::make_unique<DeviceGraph<Offset>>(csr, num_nodes);
    // A workspace may come to hold the buffers of every kind of count.
    chunk_bytes_ = std::min(kMostChunkBytes, Runtime::free_bytes() / 4 / kChunksAtOnce);
  }

  // Freeing memory opens a context on the current GPU, so that has to be the right one.
  ~Resident() override {
    try {
      const typename Runtime::Scope scope(device_);
      graph_.reset();
      idle_.clear();
    } catch (const std::runtime_error&) {
      // The call that failed first has reported the cause.
    }
  }

  PatternCounts count_patterns(const WalkRequest& request, Job& job) override {
    const typename Runtime::Scope scope(device_);
    WordList list = request.words ? *request.words : WordList{};
    const DeviceVector<Word> words(list.words, list.words + list.size);
    list.words = raw(words);
    // With words, a row has a place in the table for each, and 12 bytes for each that it shows.
    const int64_t row_bytes =
        request.words ? 4 * list.size + 12 * list.most_in(request.num_walks, request.length) : 0;
    const int64_t rows = rows_per_chunk(request, row_bytes);
    std::vector<Chunk> chunks(cpu::count_blocks(request.num_nodes, rows));
    for_each_chunk(
        request, rows, job, [&](const WalkRequest& chunk, int64_t first, Workspace& own) {
          chunks[first / rows] = with_code_type(request.length, [&](auto code) {
            using Code = decltype(code);
            return request.words
                       ? own.words.template count<Code>(graph_->csr(), chunk, list, own.scratch)
                       : std::get<PatternCounter<Code>>(own.patterns)
                             .count(graph_->csr(), chunk, own.scratch);
          });
        });
    return join(std::move(chunks), request, job);
  }

  Buffer<int32_t> count_returns(const WalkRequest& request, Job& job) override {
    const typename Runtime::Scope scope(device_);
    const int64_t width = request.length + 1, rows = rows_per_chunk(request, 4 * width);
    Buffer<int32_t> counts(request.num_nodes * width);
    for_each_chunk(request, rows, job,
                   [&](const WalkRequest& chunk, int64_t first, Workspace& own) {
                     own.returns.count(graph_->csr(), chunk, &counts[first * width]);
                   });
    return counts;
  }

 private:
  struct Workspace {
    DeviceVector<int32_t> nodes;
    ScratchAllocator scratch;
    std::tuple<PatternCounter<int32_t>, PatternCounter<int64_t>> patterns;
    WordCounter words;
    ReturnCounter returns;
  };

  int64_t rows_per_chunk(const WalkRequest& request, int64_t row_bytes) const {
    const int64_t largest = std::max(row_bytes + 8, kBytesPerWalk * request.num_walks);
    return std::max<int64_t>(1, chunk_bytes_ / largest);
  }

  // Calls `use(chunk, first_row, workspace)`, with the chunk's nodes on the device. A few host
  // threads each drive a stream, so that one chunk is copied back while others are counted.
  template <class Use>
  void for_each_chunk(const WalkRequest& request, int64_t rows, Job& job, const Use& use) {
    Job drivers{std::min(job.threads, kChunksAtOnce), job.simd, job.poll};
    cpu::parallel_for(drivers, request.num_nodes, rows, [&](const cpu::Block& block) {
      Runtime::select(device_);
      std::list<Workspace> own;  // a failed chunk's is dropped, and not used again
      move_one(idle_, own);
      Workspace& space = own.empty() ? own.emplace_back() : own.front();
      WalkRequest chunk = request;
      chunk.num_nodes = block.end - block.begin;
      make_room(chunk.num_nodes, space.nodes);
      thrust::copy_n(request.nodes + block.begin, chunk.num_nodes, space.nodes.begin());
      chunk.nodes = raw(space.nodes);
      use(chunk, block.begin, space);
      move_one(own, idle_);
      drivers.nodes_done += chunk.num_nodes;
    });
    job.nodes_done += request.num_nodes;
  }

  void move_one(std::list<Workspace>& from, std::list<Workspace>& to) {
    const std::lock_guard lock(mutex_);
    if (!from.empty()) to.splice(to.begin(), from, from.begin());
  }

  const int device_;
  int64_t chunk_bytes_;
  std::unique_ptr<DeviceGraph<Offset>> graph_;
  std::list<Workspace> idle_;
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
