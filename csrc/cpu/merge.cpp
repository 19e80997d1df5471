#include "cpu/merge.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <numeric>
#include <stdexcept>

#include "cpu/parallel.h"

namespace stone::cpu {
namespace {

constexpr int64_t kRowsPerBlock = 2048;
constexpr int64_t kAhead = 16;
constexpr int64_t kShortRow = 32;
constexpr int kBatch = 128;
constexpr int64_t kEntriesPerThread = 1 << 18;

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

template <class T>
Buffer<T> zeros(int64_t size) {
  Buffer<T> counts(size);
  std::fill(counts.begin(), counts.end(), 0);
  return counts;
}

// Row r holds entries[starts[r]] to entries[ends[r]]. An undirected edge is in its lower end's row.
struct Rows {
  Buffer<uint64_t> entries;
  Buffer<int64_t> starts, ends;
};

Rows group_by_row(const EdgeList& edges) {
  const int32_t* const ends = edges.ends;
  const auto row = [&](int64_t i) {
    return edges.directed ? ends[2 * i] : std::min(ends[2 * i], ends[2 * i + 1]);
  };
  Rows rows{Buffer<uint64_t>(edges.size), zeros<int64_t>(edges.num_nodes + 1),
            Buffer<int64_t>(edges.num_nodes)};
  for (int64_t i = 0; i < edges.size; ++i) {
    const uint32_t higher = std::max<uint32_t>(ends[2 * i], ends[2 * i + 1]);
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
    const uint32_t source = ends[2 * i], target = ends[2 * i + 1], own = row(i);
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

// Leaves room for the weights of `copies` of each entry, which takes no memory until it is used.
MergedEdges store(const Rows rows, int32_t* columns, int copies) {
  Buffer<int32_t> degrees(rows.ends.size());
  std::transform(rows.ends.begin(), rows.ends.end(), rows.starts.begin(), degrees.begin(),
                 std::minus<>());
  Buffer<float> weights(copies * std::accumulate(degrees.begin(), degrees.end(), int64_t{0}));
  for (int64_t row = 0, size = 0; row < degrees.size(); ++row) {
    for (int64_t i = rows.starts[row]; i < rows.ends[row]; ++i, ++size) {
      columns[size] = column_of(rows.entries[i]);
      weights[size] = weight_of(rows.entries[i]);
    }
  }
  return {std::move(degrees), std::move(weights), 0};
}

// Rows that have a gap for their lower neighbours before their higher ones.
struct GappedRows {
  const int32_t* gaps;
  const int32_t* higher;
  int32_t* columns;
  float* weights;
  int64_t* next;  // each gap's first free place
};

// Fills the gaps of a range of rows, a batch at a time so that the batch's cache misses overlap.
void fill_gaps(const GappedRows& rows, int32_t first, int32_t last) {
  int64_t from[kBatch], to[kBatch];
  int32_t owners[kBatch];
  int size = 0;
  const auto flush = [&] {
    for (int k = 0; k < size; ++k) __builtin_prefetch(rows.next + rows.columns[from[k]], 1);
    for (int k = 0; k < size; ++k) {
      to[k] = rows.next[rows.columns[from[k]]]++;
      __builtin_prefetch(rows.columns + to[k], 1);
      if (rows.weights) __builtin_prefetch(rows.weights + to[k], 1);
    }
    for (int k = 0; k < size; ++k) rows.columns[to[k]] = owners[k];
    for (int k = 0; rows.weights && k < size; ++k) rows.weights[to[k]] = rows.weights[from[k]];
    size = 0;
  };
  int64_t i = 0;
  for (int32_t row = 0; row < last; ++row) {
    i += rows.gaps[row];
    for (const int64_t end = i + rows.higher[row]; i < end; ++i) {
      from[size] = i;
      owners[size] = row;
      size += static_cast<uint32_t>(rows.columns[i] - first) < static_cast<uint32_t>(last - first);
      if (size == kBatch) flush();
    }
  }
  flush();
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
  MergedEdges merged = store(std::move(rows), edges.ends, edges.directed ? 1 : 2);
  merged.distinct_arcs = distinct_arcs;
  if (edges.directed) return merged;
  mirror_edges(merged.degrees.data(), edges.num_nodes, edges.ends, merged.weights.data(), job);
  return merged;
}

void mirror_edges(int32_t* degrees, int32_t num_nodes, int32_t* columns, float* weights, Job& job) {
  const int64_t size = std::accumulate(degrees, degrees + num_nodes, int64_t{0});
  if (size == 0) return;
  const Buffer<int32_t> gaps = zeros<int32_t>(num_nodes);
  for (int64_t i = 0; i < size; ++i) {
    if (columns[i] < 0 || columns[i] >= num_nodes) throw std::invalid_argument("not a node");
    if (i + 4 * kAhead < size) __builtin_prefetch(gaps.data() + columns[i + 4 * kAhead], 1);
    ++gaps[columns[i]];
  }
  // The rows move apart, the last one first, so that none overwrites another.
  const Buffer<int64_t> next(num_nodes);
  for (int64_t row = num_nodes - 1, from = size, to = 2 * size; row >= 0; --row) {
    from -= degrees[row];
    to -= degrees[row];
    std::memmove(columns + to, columns + from, sizeof(int32_t) * degrees[row]);
    if (weights) std::memmove(weights + to, weights + from, sizeof(float) * degrees[row]);
    next[row] = to -= gaps[row];
  }
  const int64_t parts = std::min<int64_t>(job.threads, 1 + size / kEntriesPerThread);
  parallel_for(job, num_nodes, count_blocks(num_nodes, parts), [&](const Block& block) {
    fill_gaps({gaps.data(), degrees, columns, weights, next.data()}, block.begin, block.end);
  });
  std::transform(gaps.begin(), gaps.end(), degrees, degrees, std::plus<>());
}

}  // namespace stone::cpu
