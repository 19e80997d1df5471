// Chooses an instruction set at run time, so that one wheel serves every CPU.
#pragma once

#include <cstdint>

#include "job.h"

namespace stone::cpu {

#ifdef __x86_64__

// `flatten` inlines the whole call tree, so all of it is compiled again for each target.
template <class Function>
__attribute__((target("avx2"), flatten)) void run_with_avx2(const Function& function) {
  function();
}

template <class Function>
__attribute__((target("avx512f,avx512vl,avx512dq"), flatten)) void run_with_avx512(
    const Function& function) {
  function();
}

inline bool uses_avx512(const Job& job) {
  return job.simd >= Simd::kAvx512 && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512dq");
}

template <class Function>
void run_vectorised(const Job& job, const Function& function) {
  if (uses_avx512(job)) {
    run_with_avx512(function);
  } else if (job.simd >= Simd::kAvx2 && __builtin_cpu_supports("avx2")) {
    run_with_avx2(function);
  } else {
    function();
  }
}

#else

template <class Function>
void run_vectorised(const Job&, const Function& function) {
  function();
}

#endif

// Any index will do, a dead end's -1 included: a prefetch never faults, and the address is worked
// out on integers because a pointer outside its array would be undefined.
// Callers that do nothing else need `always_inline` too, or GCC drops them as having no effect.
template <class T>
[[gnu::always_inline]] inline void prefetch(const T* array, int64_t index) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(array) + index * sizeof(T)));
}

}  // namespace stone::cpu
