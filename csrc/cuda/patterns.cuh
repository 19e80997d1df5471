// Counts anonymous walks on the device, by sorting their codes.
#pragma once

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "cpu/assemble.h"
#include "cuda/chunks.cuh"
#include "job.h"
#include "shared/step.h"

namespace stone::gpu {

using cpu::Cell;

// One thread takes one walk and keeps it in registers. Neighbouring threads share a start node, so
// their first steps read the same cache lines.
template <class Offset>
struct WalkAndEncode {
  Csr<Offset> csr;
  const int32_t* nodes;
  int32_t num_walks;
  int length;
  uint64_t key;
  int64_t* codes;
  int32_t* rows;

  STONE_SHARED void operator()(int32_t index) const {
    const int32_t row = index / num_walks;
    const Stream stream = walk_stream(Stream::of(key, nodes[row]), index % num_walks);
    int32_t path[kMaxLength + 1][1] = {{nodes[row]}};
    STONE_UNROLL_ON_GPU
    for (int step = 1; step <= kMaxLength; ++step) {
      if (step > length) break;
      const Offset edge = csr.choose_edge(path[step - 1][0], edge_word(stream, step));
      path[step][0] =
          csr.slots ? csr.follow_weighted(edge, alias_word(stream, step)) : csr.follow(edge);
    }
    int64_t code;
    encode(path, length, &code);
    codes[index] = code;
    rows[index] = row;
  }
};

struct MakeCell {
  const int64_t* begin;  // the chunk's distinct codes, ascending
  const int64_t* end;

  STONE_SHARED Cell operator()(int64_t code, int32_t count) const {
    return {static_cast<int32_t>(thrust::lower_bound(thrust::seq, begin, end, code) - begin),
            count};
  }
};

// The sparse counts of one chunk of rows, on the host.
struct Chunk {
  std::vector<int32_t> row_ends;
  std::vector<int64_t> codes;  // ascending; a cell's id is a position here
  Buffer<Cell> cells;
};

// Device memory for one chunk, reused by the next.
class PatternSpace {
 public:
  DeviceVector<int32_t> nodes;

  // `csr` and `request.nodes` are on the device.
  template <class Offset>
  void walk(const Csr<Offset>& csr, const WalkRequest& request) {
    num_rows_ = static_cast<int32_t>(request.num_nodes);
    num_walks_ = num_rows_ * request.num_walks;
    make_room(num_walks_, codes_, cell_codes_, rows_, cell_rows_, cell_counts_, cells_);
    thrust::for_each_n(
        thrust::device, thrust::counting_iterator<int32_t>(0), num_walks_,
        WalkAndEncode<Offset>{csr, request.nodes, request.num_walks, request.length,
                              root_key(request.seed, Purpose::kWalks), raw(codes_), raw(rows_)});
  }

  // Both sorts are stable. The first brings equal (code, row) pairs together; the second, over the
  // far fewer distinct pairs, restores row order and leaves each row's codes ascending.
  Chunk tally() {
    const auto device = thrust::device(scratch_);
    thrust::stable_sort_by_key(device, codes_.begin(), codes_.begin() + num_walks_, rows_.begin());
    const auto walks = thrust::make_zip_iterator(codes_.begin(), rows_.begin());
    const auto ends = thrust::reduce_by_key(
        device, walks, walks + num_walks_, thrust::constant_iterator<int32_t>(1),
        thrust::make_zip_iterator(cell_codes_.begin(), cell_rows_.begin()), cell_counts_.begin());
    const int64_t num_cells = ends.second - cell_counts_.begin();

    // The walks are no longer needed, so their arrays take the distinct codes and the row ends.
    const auto cell_codes_end = cell_codes_.begin() + num_cells;
    const auto cell_rows_end = cell_rows_.begin() + num_cells;
    const int64_t num_codes =
        thrust::unique_copy(device, cell_codes_.begin(), cell_codes_end, codes_.begin()) -
        codes_.begin();
    thrust::transform(device, cell_codes_.begin(), cell_codes_end, cell_counts_.begin(),
                      cells_.begin(), MakeCell{raw(codes_), raw(codes_) + num_codes});
    thrust::stable_sort_by_key(device, cell_rows_.begin(), cell_rows_end, cells_.begin());
    const thrust::counting_iterator<int32_t> row(0);
    thrust::upper_bound(device, cell_rows_.begin(), cell_rows_end, row, row + num_rows_,
                        rows_.begin());

    Chunk chunk{std::vector<int32_t>(num_rows_), std::vector<int64_t>(num_codes),
                Buffer<Cell>(num_cells)};
    thrust::copy_n(rows_.begin(), num_rows_, chunk.row_ends.data());
    thrust::copy_n(codes_.begin(), num_codes, chunk.codes.data());
    thrust::copy_n(cells_.begin(), num_cells, chunk.cells.data());
    return chunk;
  }

 private:
  DeviceVector<int64_t> codes_, cell_codes_;
  DeviceVector<int32_t> rows_, cell_rows_, cell_counts_;
  DeviceVector<Cell> cells_;
  ScratchAllocator scratch_;
  int32_t num_rows_ = 0;
  int32_t num_walks_ = 0;
};

inline PatternCounts join(const std::vector<Chunk>& chunks, int64_t num_rows, Job& job) {
  constexpr int64_t kCellsPerRun = 8192;  // short, so that host threads share the copying
  Buffer<int64_t> indptr(num_rows + 1);
  std::vector<cpu::CellRun> runs;
  std::vector<std::vector<cpu::Word>> vocabularies;
  int64_t* row_end = indptr.data();
  *row_end = 0;
  for (const Chunk& chunk : chunks) {
    const int64_t first_cell = *row_end, size = chunk.cells.size();
    for (const int32_t end : chunk.row_ends) *++row_end = first_cell + end;
    for (int64_t cell = 0; cell < size; cell += kCellsPerRun) {
      runs.push_back(
          {vocabularies.size(), &chunk.cells[cell], std::min(kCellsPerRun, size - cell)});
    }
    auto& words = vocabularies.emplace_back();
    for (const int64_t code : chunk.codes) {
      words.push_back({static_cast<uint64_t>(code), static_cast<int32_t>(words.size())});
    }
  }
  return cpu::assemble(std::move(indptr), runs, vocabularies, job);
}

template <class Offset>
PatternCounts count_patterns(const Csr<Offset>& csr, const WalkRequest& request, int64_t max_walks,
                             PatternSpace& space, Job& job) {
  std::vector<Chunk> chunks;
  for_each_chunk(request, max_walks, space.nodes, job, [&](const WalkRequest& part, int64_t) {
    space.walk(csr, part);
    chunks.push_back(space.tally());
  });
  return join(chunks, request.num_nodes, job);
}

}  // namespace stone::gpu
