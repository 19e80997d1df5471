// Counts a list of words on the device, in a table of rows by words. Only its non-zeros come back.
#pragma once

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/transform.h>

#include <algorithm>
#include <cstdint>

#include "cuda/chunks.cuh"
#include "cuda/walk.cuh"
#include "shared/words.h"

namespace stone::gpu {

template <class Offset, class Code>
struct WalkAndCount {
  Paths<Offset> paths;
  WordList list;
  int32_t* table;

  STONE_SHARED void operator()(int32_t index) const {
    int32_t path[kMaxLengthOf<Code> + 1][1] = {};
    int32_t* const row = table + paths.take(index, path) * list.size;
    for_each_word<Code>(path, paths.chunk.length, list, [row](int32_t id) { add_one(row + id); });
  }
};

struct IsCounted {
  STONE_SHARED bool operator()(int32_t count) const { return count != 0; }
};

// Leaves zero behind, which is far cheaper than clearing the whole table.
struct TakeCell {
  int32_t* table;
  int32_t width;

  STONE_SHARED Cell operator()(int32_t place) const {
    const Cell cell{place % width, table[place]};
    table[place] = 0;
    return cell;
  }
};

struct EndOfRow {
  int32_t width;

  STONE_SHARED int32_t operator()(int32_t row) const { return (row + 1) * width; }
};

// Holds the device memory for one chunk, and reuses it for the next.
class WordCounter {
 public:
  // `list.words` is on the device too.
  template <class Code, class Offset>
  Chunk count(const Csr<Offset>& csr, const WalkRequest& chunk, const WordList& list,
              ScratchAllocator& scratch) {
    const int64_t rows = chunk.num_nodes;
    make_room(rows * list.size, table_);
    make_room(rows * list.most_in(chunk.num_walks, chunk.length), places_, cells_);
    make_room(rows, row_ends_);
    for_each_walk(chunk, WalkAndCount<Offset, Code>{{csr, chunk}, list, raw(table_)});

    const auto device = thrust::device(scratch);
    const thrust::counting_iterator<int32_t> zero(0);
    const auto places_end = thrust::copy_if(device, zero, zero + rows * list.size, table_.begin(),
                                            places_.begin(), IsCounted{});
    thrust::transform(device, places_.begin(), places_end, cells_.begin(),
                      TakeCell{raw(table_), list.size});
    const auto ends = thrust::make_transform_iterator(zero, EndOfRow{list.size});
    thrust::lower_bound(device, places_.begin(), places_end, ends, ends + rows, row_ends_.begin());
    return {row_ends_, rows, cells_, places_end - places_.begin()};
  }

 private:
  DeviceVector<int32_t> table_;  // all zero between chunks
  DeviceVector<int32_t> places_, row_ends_;
  DeviceVector<Cell> cells_;
};

}  // namespace stone::gpu
