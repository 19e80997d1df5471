// Joins counts that were made apart, each against a vocabulary of its own, into one matrix.
#pragma once

#include <cstdint>
#include <vector>

#include "job.h"
#include "shared/words.h"

namespace stone::cpu {

struct Cell {
  int32_t id;  // of a word
  int32_t count;
};

// Consecutive cells of the matrix, whose ids all refer to one vocabulary.
struct CellRun {
  size_t vocabulary;
  const Cell* cells;
  int64_t size;
};

// `runs` are in row order, and each vocabulary ascends by code.
PatternCounts assemble(Buffer<int64_t> indptr, const std::vector<CellRun>& runs,
                       const std::vector<std::vector<Word>>& vocabularies, Job& job);

// The same for cells whose ids are already their columns, whatever a run's `vocabulary`.
PatternCounts assemble(Buffer<int64_t> indptr, std::vector<CellRun> runs, const WordList& list,
                       Job& job);

}  // namespace stone::cpu
