// Each worker counts blocks of nodes against a vocabulary of its own, so nothing is locked.
#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "cpu/assemble.h"
#include "cpu/batch.h"
#include "cpu/kernels.h"
#include "cpu/parallel.h"
#include "cpu/tally.h"
#include "cpu/translator.h"
#include "cpu/vocabulary.h"

namespace stone::cpu {
namespace {

// Aligned so that two workers never write to one cache line.
template <class Code>
class alignas(128) Worker {
 public:
  // Counts the block's rows, and writes the number of cells in each to `row_sizes`.
  CellRun count(const Graph& graph, const WalkRequest& request, const Block& block, const Job& job,
                int64_t* row_sizes) {
    const int64_t num_walks = (block.end - block.begin) * request.num_walks;
    codes_.resize(num_walks + std::max(kLanes, kRankTile));
    counts_.resize(request.num_walks);
    for_each_batch(
        graph, request, block.begin, block.end, job, [&](const Batch& batch, int64_t first, int) {
          run_vectorised(job, [&] { encode(batch.path, request.length, &codes_[first]); });
        });

    if (request.words && !translator_) translator_.emplace(*request.words, request.length);
    const int64_t per_row = request.words
                                ? request.words->most_in(request.num_walks, request.length)
                                : request.num_walks;
    Cell* const cells = reserve((block.end - block.begin) * per_row);
    for (int64_t row = block.begin; row < block.end; ++row) {
      Code* codes = &codes_[(row - block.begin) * request.num_walks];
      int32_t size = 0;
      run_vectorised(job, [&] { size = tally(codes, request.num_walks, counts_.data()); });
      Cell* const end = store(codes, size);
      row_sizes[row] = end - std::exchange(free_, end);
    }
    return {static_cast<size_t>(block.worker), cells, free_ - cells};
  }

  std::vector<Word> sorted_words() const { return vocabulary_.sorted_words(); }

 private:
  // Writes one row's cells at `free_`, and returns the end of them.
  Cell* store(const Code* codes, int32_t size) {
    if (!translator_) {
      for (int32_t i = 0; i < size; ++i) free_[i] = {vocabulary_.id_of(codes[i]), counts_[i]};
      return free_ + size;
    }
    for (int32_t i = 0; i < size; ++i) {
      translator_->add(vocabulary_.id_of(codes[i]), codes[i], counts_[i]);
    }
    return translator_->flush(free_);
  }

  // Room for `size` cells at `free_`. Pages grow fourfold, so a small job takes little memory.
  Cell* reserve(int64_t size) {
    constexpr int64_t kLargestPage = 16 * kHugePageBytes / sizeof(Cell);
    if (pages_.empty() || pages_.back().end() - free_ < size) {
      const int64_t grown = pages_.empty() ? 0 : std::min(kLargestPage, 4 * pages_.back().size());
      free_ = pages_.emplace_back(std::max(grown, size)).data();
    }
    return free_;
  }

  std::vector<Code> codes_;
  std::vector<int32_t> counts_;
  std::vector<Buffer<Cell>> pages_;
  Cell* free_ = nullptr;
  Vocabulary<Code> vocabulary_;
  std::optional<Translator> translator_;
};

template <class Code>
PatternCounts count_as(const Graph& graph, const WalkRequest& request, Job& job) {
  const int64_t block_size = rows_per_block(request);
  std::vector<CellRun> runs(count_blocks(request.num_nodes, block_size));
  std::vector<Worker<Code>> workers(std::min<size_t>(job.threads, runs.size()));
  Buffer<int64_t> indptr(request.num_nodes + 1);
  indptr[0] = 0;
  parallel_for(job, request.num_nodes, block_size, [&](const Block& block) {
    runs[block.index] = workers[block.worker].count(graph, request, block, job, indptr.data() + 1);
    job.nodes_done += block.end - block.begin;
  });
  std::partial_sum(indptr.begin(), indptr.end(), indptr.begin());
  if (request.words) return assemble(std::move(indptr), runs, *request.words, job);

  std::vector<std::vector<Word>> vocabularies(workers.size());
  parallel_for(job, workers.size(), 1, [&](const Block& one) {
    vocabularies[one.index] = workers[one.index].sorted_words();
  });
  return assemble(std::move(indptr), runs, vocabularies, job);
}

}  // namespace

PatternCounts count_patterns(const Graph& graph, const WalkRequest& request, Job& job) {
  return with_code_type(request.length,
                        [&](auto code) { return count_as<decltype(code)>(graph, request, job); });
}

}  // namespace stone::cpu
