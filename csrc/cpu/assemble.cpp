#include "cpu/assemble.h"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "cpu/parallel.h"

namespace stone::cpu {
namespace {

// Merges in pairs, round by round, so that many vocabularies do not make a long serial stretch.
Buffer<uint64_t> all_codes(const std::vector<std::vector<Word>>& vocabularies, Job& job) {
  std::vector<std::vector<uint64_t>> lists(std::max<size_t>(1, vocabularies.size()));
  for (size_t i = 0; i < vocabularies.size(); ++i) {
    lists[i].reserve(vocabularies[i].size());
    for (const Word& word : vocabularies[i]) lists[i].push_back(word.code);
  }
  while (lists.size() > 1) {
    if (lists.size() % 2 == 1) lists.emplace_back();
    std::vector<std::vector<uint64_t>> merged(lists.size() / 2);
    parallel_for(job, lists.size(), 2, [&](const Block& pair) {
      const auto &a = lists[pair.begin], &b = lists[pair.begin + 1];
      auto& both = merged[pair.index];
      both.resize(a.size() + b.size());
      both.erase(std::set_union(a.begin(), a.end(), b.begin(), b.end(), both.begin()), both.end());
    });
    lists.swap(merged);
  }
  if (lists[0].size() > std::numeric_limits<int32_t>::max()) {
    throw std::invalid_argument("the walks show over 2^31 distinct patterns; lower length");
  }
  Buffer<uint64_t> codes(lists[0].size());
  std::copy(lists[0].begin(), lists[0].end(), codes.begin());
  return codes;
}

std::vector<int32_t> column_of_each_id(const std::vector<Word>& vocabulary,
                                       const Buffer<uint64_t>& patterns) {
  std::vector<int32_t> columns(vocabulary.size());
  int32_t column = 0;
  for (const Word& word : vocabulary) {
    while (patterns[column] != word.code) ++column;
    columns[word.id] = column;
  }
  return columns;
}

}  // namespace

PatternCounts assemble(Buffer<int64_t> indptr, const std::vector<CellRun>& runs,
                       const std::vector<std::vector<Word>>& vocabularies, Job& job) {
  std::vector<int64_t> offsets{0};
  for (const CellRun& run : runs) offsets.push_back(offsets.back() + run.size);
  PatternCounts result{std::move(indptr), Buffer<int32_t>(offsets.back()),
                       Buffer<int32_t>(offsets.back()), all_codes(vocabularies, job)};

  std::vector<std::vector<int32_t>> columns(vocabularies.size());
  parallel_for(job, vocabularies.size(), 1, [&](const Block& one) {
    columns[one.index] = column_of_each_id(vocabularies[one.index], result.patterns);
  });
  // Long stretches keep the workers off each other's fresh huge pages, which each would clear.
  constexpr int64_t kMaxRunsPerBlock = 256;
  const int64_t share = count_blocks(runs.size(), job.threads);
  parallel_for(job, runs.size(), std::clamp<int64_t>(share, 1, kMaxRunsPerBlock),
               [&](const Block& block) {
                 for (int64_t index = block.begin; index < block.end; ++index) {
                   const auto [vocabulary, cells, size] = runs[index];
                   for (int64_t i = 0; i < size; ++i) {
                     result.columns[offsets[index] + i] = columns[vocabulary][cells[i].id];
                     result.counts[offsets[index] + i] = cells[i].count;
                   }
                 }
               });
  return result;
}

PatternCounts assemble(Buffer<int64_t> indptr, std::vector<CellRun> runs, const WordList& list,
                       Job& job) {
  std::vector<Word> columns(list.size);
  for (int32_t id = 0; id < list.size; ++id) columns[id] = {static_cast<uint64_t>(id), id};
  for (CellRun& run : runs) run.vocabulary = 0;
  PatternCounts result = assemble(std::move(indptr), runs, {columns}, job);
  std::for_each_n(list.words, list.size, [&](Word word) { result.patterns[word.id] = word.code; });
  return result;
}

}  // namespace stone::cpu
