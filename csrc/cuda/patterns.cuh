// Counts anonymous walks on the device, by sorting their codes.
#pragma once

#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#include <cstdint>
#include <vector>

#include "cuda/chunks.cuh"
#include "cuda/walk.cuh"

namespace stone::gpu {

template <class Offset, class Code>
struct WalkAndEncode {
  Paths<Offset> paths;
  Code* codes;
  int32_t* rows;

  STONE_SHARED void operator()(int32_t index) const {
    int32_t path[kMaxLengthOf<Code> + 1][1];
    rows[index] = paths.take(index, path);
    Code code;
    encode(path, paths.chunk.length, &code);
    codes[index] = code;
  }
};

template <class Code>
struct MakeCell {
  const Code* begin;  // the chunk's distinct codes, ascending
  const Code* end;

  STONE_SHARED Cell operator()(Code code, int32_t count) const {
    return {static_cast<int32_t>(thrust::lower_bound(thrust::seq, begin, end, code) - begin),
            count};
  }
};

// Holds the device memory for one chunk, and reuses it for the next.
template <class Code>
class PatternCounter {
 public:
  template <class Offset>
  Chunk count(const Csr<Offset>& csr, const WalkRequest& chunk, ScratchAllocator& scratch) {
    const int64_t num_walks = chunk.num_nodes * chunk.num_walks;
    make_room(num_walks, codes_, cell_codes_, rows_, cell_rows_, cell_counts_, cells_);
    for_each_walk(chunk, WalkAndEncode<Offset, Code>{{csr, chunk}, raw(codes_), raw(rows_)});
    return tally(chunk.num_nodes, num_walks, scratch);
  }

 private:
  // Both sorts are stable. The first brings equal (code, row) pairs together; the second, over the
  // far fewer distinct pairs, restores row order and leaves each row's codes ascending.
  Chunk tally(int64_t num_rows, int64_t num_walks, ScratchAllocator& scratch) {
    const auto device = thrust::device(scratch);
    thrust::stable_sort_by_key(device, codes_.begin(), codes_.begin() + num_walks, rows_.begin());
    const auto walks = thrust::make_zip_iterator(codes_.begin(), rows_.begin());
    const auto ends = thrust::reduce_by_key(
        device, walks, walks + num_walks, thrust::constant_iterator<int32_t>(1),
        thrust::make_zip_iterator(cell_codes_.begin(), cell_rows_.begin()), cell_counts_.begin());
    const int64_t num_cells = ends.second - cell_counts_.begin();

    // The walks are no longer needed, so their arrays take the distinct codes and the row ends.
    const auto cell_codes_end = cell_codes_.begin() + num_cells;
    const auto cell_rows_end = cell_rows_.begin() + num_cells;
    const int64_t num_codes =
        thrust::unique_copy(device, cell_codes_.begin(), cell_codes_end, codes_.begin()) -
        codes_.begin();
    thrust::transform(device, cell_codes_.begin(), cell_codes_end, cell_counts_.begin(),
                      cells_.begin(), MakeCell<Code>{raw(codes_), raw(codes_) + num_codes});
    thrust::stable_sort_by_key(device, cell_rows_.begin(), cell_rows_end, cells_.begin());
    const thrust::counting_iterator<int32_t> row(0);
    thrust::upper_bound(device, cell_rows_.begin(), cell_rows_end, row, row + num_rows,
                        rows_.begin());

    Chunk found(rows_, num_rows, cells_, num_cells);
    std::vector<Code> codes(num_codes);
    download(codes_, num_codes, codes.data());
    for (int32_t id = 0; id < num_codes; ++id) {
      found.patterns.push_back({static_cast<uint64_t>(codes[id]), id});
    }
    return found;
  }

  DeviceVector<Code> codes_, cell_codes_;
  DeviceVector<int32_t> rows_, cell_rows_, cell_counts_;
  DeviceVector<Cell> cells_;
};

}  // namespace stone::gpu
