// What every kernel takes and gives, whichever device runs it.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "buffer.h"
#include "shared/words.h"

namespace stone {

enum class Simd { kBaseline, kAvx2, kAvx512 };

// How a kernel runs. Nothing here changes its result.
struct Job {
  int threads = 1;
  Simd simd = Simd::kAvx512;  // the widest instructions to use, if the CPU has them

  // Called now and then on the calling thread, with `nodes_done`. It may throw to stop the kernel.
  std::function<void(int64_t)> poll = [](int64_t) {};
  std::atomic<int64_t> nodes_done{0};
};

// `num_walks` walks of `length` steps from each of `nodes`.
struct WalkRequest {
  const int32_t* nodes;
  int64_t num_nodes;
  int32_t num_walks;  // 1 to kMaxWalks
  int length;         // 1 to kMaxLength
  uint64_t seed;
  const WordList* words = nullptr;  // if set, these are counted in place of whole patterns
};

// A canonical CSR matrix of nodes by patterns. Column j counts the code `patterns[j]`.
struct PatternCounts {
  Buffer<int64_t> indptr;
  Buffer<int32_t> columns;
  Buffer<int32_t> counts;
  Buffer<uint64_t> patterns;  // ascending, or else the request's words
};

}  // namespace stone
