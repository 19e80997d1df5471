#include "cpu/merge.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "cpu/parallel.h"

namespace stone::cpu {
namespace {

constexpr int64_t kRowsPerBlock = 2048;
constexpr int64_t kAhead = 16;
constexpr int64_t kShortRow = 32;

// An entry is a column, a bit that marks a reversed edge, and a weight. Positive floats sort as
// their bits do, so entries sort as integers.
uint64_t pack(uint32_t arc, float weight) {
  uint32_t bits;
  std::memcpy(&bits, &weight, sizeof bits);
  return uint64_t{arc} << 32 | bits;
}
uint32_t arc_of(uint64_t entry) { return static_cast<uint32_t>(entry >> 32); }
int32_t column_of(uint64_t entry) { return static_cast<int32_t>(entry >> 33); }
float weight_of(uint64_t entry) {
  const auto bits = static_cast<uint32_t>(entry);
  float weight;
  std::memcpy(&weight, &bits, sizeof weight);
  return weight;
}

Buffer<int64_t> zeros(int64_t size) {
  Buffer<int64_t> counts(size);
  std::fill(counts.begin(), counts.end(), 0);
  return counts;
}

// Row r holds entries[starts[r]] to entries[ends[r]]. An undirected edge is in its lower end's row.
struct Rows {
  Buffer<uint64_t> entries;
  Buffer<int64_t> starts, ends;
};

Rows group_by_row(const EdgeList& edges) {
  const auto row = [&](int64_t i) {
    return edges.directed ? edges.sources[i] : std::min(edges.sources[i], edges.targets[i]);
  };
  Rows rows{Buffer<uint64_t>(edges.size), zeros(edges.num_nodes + 1), zeros(edges.num_nodes)};
  for (int64_t i = 0; i < edges.size; ++i) {
    const uint32_t higher = std::max<uint32_t>(edges.sources[i], edges.targets[i]);
    if (higher >= static_cast<uint32_t>(edges.num_nodes) || !(edges.weights[i] >= 0)) {
      throw std::invalid_argument("each edge needs two nodes and a weight that is not negative");
    }
    ++rows.starts[row(i) + 1];
  }
  std::partial_sum(rows.starts.begin(), rows.starts.end(), rows.starts.begin());
  std::copy_n(rows.starts.begin(), edges.num_nodes, rows.ends.begin());
  for (int64_t i = 0; i < edges.size; ++i) {
    if (i + 2 * kAhead < edges.size) {
      __builtin_prefetch(&rows.ends[row(i + 2 * kAhead)]);
      __builtin_prefetch(rows.entries.data() + rows.ends[row(i + kAhead)], 1);
    }
    const uint32_t source = edges.sources[i], target = edges.targets[i], own = row(i);
    if (source == target || edges.weights[i] == 0) continue;
    const uint32_t arc = (source ^ target ^ own) << 1 | (own != source);
    rows.entries[rows.ends[own]++] = pack(arc, edges.weights[i]);
  }
  return rows;
}

// Most rows are short, and counting ranks spares them the mispredicted branches of a sort.
void sort_row(uint64_t* row, int64_t size) {
  if (size > kShortRow) return std::sort(row, row + size);
  uint64_t copy[kShortRow];
  std::copy_n(row, size, copy);
  for (int64_t i = 0; i < size; ++i) {
    int64_t rank = 0;
    for (int64_t j = 0; j < i; ++j) rank += copy[j] <= copy[i];
    for (int64_t j = i + 1; j < size; ++j) rank += copy[j] < copy[i];
    row[rank] = copy[i];
  }
}

// Replaces each run of entries that agree above bit `shift` by one, and returns the new end.
uint64_t* sum_runs(uint64_t* begin, uint64_t* end, int shift, bool add) {
  uint64_t* out = begin;
  while (begin != end) {
    const uint64_t first = *begin++;
    double sum = weight_of(first);
    for (; begin != end && (*begin ^ first) >> shift == 0; ++begin)
      sum += add ? weight_of(*begin) : 0;
    *out++ = pack(arc_of(first), static_cast<float>(sum));
  }
  return out;
}

bool lists_both_ways(const uint64_t* begin, const uint64_t* end) {
  for (; end - begin >= 2; begin += 2) {
    if ((begin[0] ^ begin[1]) != uint64_t{1} << 32) return false;
  }
  return begin == end;
}

// Moves the rows together, and returns the number of entries.
int64_t close_gaps(Rows& rows) {
  int64_t size = 0;
  for (int64_t row = 0; row < rows.ends.size(); ++row) {
    for (int64_t i = rows.starts[row]; i < rows.ends[row]; ++i) {
      rows.entries[size++] = rows.entries[i];
    }
    rows.ends[row] = size;
  }
  return size;
}

MergedEdges store(Rows& rows, bool mirrored) {
  const int64_t num_nodes = rows.ends.size(), size = close_gaps(rows);
  const uint64_t* const entries = rows.entries.data();
  Buffer<int64_t> indptr = zeros(num_nodes + 1), next = std::move(rows.starts);
  for (int64_t i = 0; mirrored && i < size; ++i) ++indptr[column_of(entries[i]) + 1];
  for (int64_t row = 0; row < num_nodes; ++row) {
    next[row] = indptr[row];
    indptr[row + 1] += indptr[row] + rows.ends[row] - (row ? rows.ends[row - 1] : 0);
  }
  Buffer<int32_t> indices(indptr[num_nodes]);
  Buffer<float> weights(indptr[num_nodes]);
  const auto append = [&](int64_t row, int32_t column, float weight) {
    indices[next[row]] = column;
    weights[next[row]++] = weight;
  };
  // By the time that a row is reached, its lower neighbours have all been appended, in order.
  int64_t i = 0;
  for (int32_t row = 0; row < num_nodes; ++row) {
    for (; i < rows.ends[row]; ++i) {
      append(row, column_of(entries[i]), weight_of(entries[i]));
      if (!mirrored) continue;
      append(column_of(entries[i]), row, weight_of(entries[i]));
      if (i + 2 * kAhead >= size) continue;
      __builtin_prefetch(&next[column_of(entries[i + 2 * kAhead])]);
      const int64_t ahead = next[column_of(entries[i + kAhead])];
      __builtin_prefetch(indices.data() + ahead, 1);
      __builtin_prefetch(weights.data() + ahead, 1);
    }
  }
  return {std::move(indptr), std::move(indices), std::move(weights), 0};
}

}  // namespace

MergedEdges merge_edges(const EdgeList& edges, Job& job) {
  Rows rows = group_by_row(edges);
  uint64_t* const entries = rows.entries.data();
  std::atomic<int64_t> distinct_arcs{0};
  std::atomic<bool> symmetric{true};
  parallel_for(job, edges.num_nodes, kRowsPerBlock, [&](const Block& block) {
    int64_t arcs = 0;
    for (int64_t row = block.begin; row < block.end; ++row) {
      uint64_t* const begin = entries + rows.starts[row];
      sort_row(begin, rows.ends[row] - rows.starts[row]);
      uint64_t* const end = sum_runs(begin, entries + rows.ends[row], 32, true);
      if (symmetric && !lists_both_ways(begin, end)) symmetric = false;
      rows.ends[row] = end - entries;
      arcs += end - begin;
    }
    distinct_arcs += arcs;
  });
  parallel_for(job, edges.directed ? 0 : edges.num_nodes, kRowsPerBlock, [&](const Block& block) {
    for (int64_t row = block.begin; row < block.end; ++row) {
      uint64_t* const begin = entries + rows.starts[row];
      rows.ends[row] = sum_runs(begin, entries + rows.ends[row], 33, !symmetric) - entries;
    }
  });
  MergedEdges merged = store(rows, !edges.directed);
  merged.distinct_arcs = distinct_arcs;
  return merged;
}

}  // namespace stone::cpu
