// The sparse counts of chunks of rows, brought to the host and joined.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "cpu/assemble.h"
#include "cuda/memory.cuh"
#include "job.h"

namespace stone::gpu {

using cpu::Cell;

struct Chunk {
  std::vector<int32_t> row_ends;
  Buffer<Cell> cells;
  std::vector<Word> patterns;  // ascending; none if the cells count the request's words

  Chunk() = default;

  Chunk(const DeviceVector<int32_t>& ends, int64_t num_rows, const DeviceVector<Cell>& found,
        int64_t num_cells)
      : row_ends(num_rows), cells(num_cells) {
    download(ends, num_rows, row_ends.data());
    download(found, num_cells, cells.data());
  }
};

inline PatternCounts join(std::vector<Chunk> chunks, const WalkRequest& request, Job& job) {
  constexpr int64_t kCellsPerRun = 8192;  // short, so that host threads share the copying
  Buffer<int64_t> indptr(request.num_nodes + 1);
  std::vector<cpu::CellRun> runs;
  std::vector<std::vector<Word>> vocabularies;
  int64_t* row_end = indptr.data();
  *row_end = 0;
  for (Chunk& chunk : chunks) {
    const int64_t first_cell = *row_end, size = chunk.cells.size();
    for (const int32_t end : chunk.row_ends) *++row_end = first_cell + end;
    for (int64_t cell = 0; cell < size; cell += kCellsPerRun) {
      runs.push_back(
          {vocabularies.size(), &chunk.cells[cell], std::min(kCellsPerRun, size - cell)});
    }
    vocabularies.push_back(std::move(chunk.patterns));
  }
  return request.words ? cpu::assemble(std::move(indptr), runs, *request.words, job)
                       : cpu::assemble(std::move(indptr), runs, vocabularies, job);
}

}  // namespace stone::gpu
