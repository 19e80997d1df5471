#include <algorithm>
#include <stdexcept>

#include "cpu/kernels.h"
#include "cpu/parallel.h"
#include "cpu/simd.h"

namespace stone::cpu {
namespace {

constexpr int64_t kRowsPerBlock = 512;
constexpr int64_t kFloatsPerLine = 16;
constexpr int64_t kLinesInFlight = 64;  // on a large graph, each entry's lines are cache misses

// Works on `kTile` columns at a time, a number fixed so that their sums stay in registers. The last
// tile overlaps the one before. Sums are doubles, since a hub adds up millions of small terms.
template <int kTile>
void multiply_rows(const Product product, const Block& block, float* out) {
  const int64_t width = product.width, last = product.indptr[block.end] - 1;
  const int64_t look_ahead =
      std::max<int64_t>(8, kLinesInFlight / count_blocks(width, kFloatsPerLine));
  for (int64_t row = block.begin; row < block.end; ++row) {
    const int64_t begin = product.indptr[row], end = product.indptr[row + 1];
    const float even_share = 1 / static_cast<float>(std::max<int64_t>(1, end - begin));
    for (int64_t tile = 0; tile < width; tile += kTile) {
      const int64_t first = std::min(tile, width - kTile);
      double sums[kTile] = {};
      for (int64_t entry = begin; entry < end; ++entry) {
        const int64_t ahead = product.indices[std::min(entry + look_ahead, last)] * width + first;
        for (int i = 0; i < kTile; i += kFloatsPerLine) prefetch(product.dense, ahead + i);
        if (kTile >= 4) prefetch(product.dense, ahead + kTile - 1);
        const double value = product.values ? product.values[entry] : even_share;
        const float* const source = product.dense + product.indices[entry] * width + first;
#pragma omp simd if (kTile >= 4)
        for (int i = 0; i < kTile; ++i) sums[i] += value * source[i];
      }
      std::copy_n(sums, kTile, out + row * width + first);
    }
  }
}

void check_columns(const Product& product, const Block& block) {
  const auto num_columns = static_cast<uint32_t>(std::min<int64_t>(product.num_columns, 1u << 31));
  int outside = 0;
  for (int64_t entry = product.indptr[block.begin]; entry < product.indptr[block.end]; ++entry) {
    outside |= static_cast<uint32_t>(product.indices[entry]) >= num_columns;
  }
  if (outside)
    throw std::invalid_argument("the sparse matrix has a column that the dense one lacks");
}

}  // namespace

void multiply(const Product& product, float* out, Job& job) {
  parallel_for(job, product.num_rows, kRowsPerBlock, [&](const Block& block) {
    run_vectorised(job, [&] {
      check_columns(product, block);
      if (product.width >= 64) return multiply_rows<64>(product, block, out);
      if (product.width >= 32) return multiply_rows<32>(product, block, out);
      if (product.width >= 16) return multiply_rows<16>(product, block, out);
      if (product.width >= 8) return multiply_rows<8>(product, block, out);
      if (product.width >= 4) return multiply_rows<4>(product, block, out);
      if (product.width == 3) return multiply_rows<3>(product, block, out);
      if (product.width == 2) return multiply_rows<2>(product, block, out);
      if (product.width == 1) return multiply_rows<1>(product, block, out);
    });
  });
}

}  // namespace stone::cpu
