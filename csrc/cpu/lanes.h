// Passes over arrays that hold one value for each walk of a batch.
#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>

#include "cpu/simd.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace stone::cpu {

// An array of lanes holds a multiple of this many, so that vector loops need no scalar tail.
constexpr int kVectorLanes = 16;

constexpr int whole_vectors(int lanes) { return (lanes + kVectorLanes - 1) & -kVectorLanes; }

template <class T, class Index>
[[gnu::always_inline]] inline void prefetch_all(const T* table, const Index* positions, int size) {
#pragma GCC unroll 8
  for (int lane = 0; lane < size; ++lane) prefetch(table, positions[lane]);
}

// Keeps a loop scalar, since GCC's imitation of a vector gather is slower.
template <class T>
[[gnu::always_inline]] inline T in_register(T value) {
  asm("" : "+r"(value));
  return value;
}

template <class T, class Index>
void gather(const T* table, const Index* positions, int size, T* __restrict out) {
#pragma GCC unroll 8
  for (int lane = 0; lane < size; ++lane) out[lane] = in_register(table[positions[lane]]);
}

template <class Offset>
struct Range {
  Offset begin, end;
};

// One read and one write for each node, where two arrays would take two.
template <class Offset>
void gather_ranges(const Offset* indptr, const int32_t* nodes, int size,
                   Range<Offset>* __restrict ranges) {
#pragma GCC unroll 8
  for (int lane = 0; lane < size; ++lane) {
    if constexpr (sizeof(Range<Offset>) == sizeof(uint64_t)) {
      uint64_t both;
      std::memcpy(&both, indptr + nodes[lane], sizeof(both));
      both = in_register(both);
      std::memcpy(ranges + lane, &both, sizeof(both));
    } else {
      ranges[lane] = {indptr[nodes[lane]], indptr[nodes[lane] + 1]};
    }
  }
}

#ifdef __x86_64__
template <class... Arrays>
__attribute__((target("avx512f"))) int pack_with_avx512(const int32_t* keep, int size,
                                                        Arrays*... arrays) {
  int kept = 0;
  for (int lane = 0; lane < size; lane += kVectorLanes) {
    const __m512i flags = _mm512_loadu_si512(keep + lane);
    __mmask16 mask = _mm512_test_epi32_mask(flags, flags);
    if (size - lane < kVectorLanes) mask &= (1u << (size - lane)) - 1;
    (_mm512_storeu_si512(arrays + kept,
                         _mm512_maskz_compress_epi32(mask, _mm512_loadu_si512(arrays + lane))),
     ...);
    kept += __builtin_popcount(mask);
  }
  return kept;
}
#endif

// Moves the lanes whose `keep` is 1 to the front of each array, and returns their number.
template <class... Arrays>
int pack([[maybe_unused]] const Job& job, int32_t* keep, int size, Arrays*... arrays) {
  static_assert(((sizeof(Arrays) == sizeof(int32_t)) && ...));
#ifdef __x86_64__
  if (uses_avx512(job)) return pack_with_avx512(keep, size, arrays...);
#endif
  int kept = 0;
  for (int lane = 0; lane < size; ++lane) {
    const int32_t is_kept = keep[lane];
    keep[kept] = lane;
    kept += is_kept;
  }
  if (kept == size) return size;
  for (int lane = 0; lane < kept; ++lane) {
    const int32_t from = keep[lane];
    ((arrays[lane] = arrays[from]), ...);
  }
  return kept;
}

}  // namespace stone::cpu
