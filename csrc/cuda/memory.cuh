// Device memory whose release never throws.
//
// After a kernel fails, every CUDA call fails, cudaFree included. Thrust's own allocators would
// then throw from a destructor and abort the process, before the first error could reach Python.
#pragma once

#include <thrust/copy.h>
#include <thrust/device_free.h>
#include <thrust/device_malloc.h>
#include <thrust/device_malloc_allocator.h>
#include <thrust/device_vector.h>
#include <thrust/system_error.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <new>
#include <stdexcept>
#include <string>

namespace stone::gpu {

inline void* acquire(size_t bytes) {
  try {
    if (void* const memory = thrust::device_malloc(bytes).get()) return memory;
  } catch (const std::bad_alloc&) {
    // CUDA's back end throws, where the host's returns null.
  }
  throw std::invalid_argument("the GPU ran out of memory when asked for another " +
                              std::to_string((bytes >> 20) + 1) +
                              " MB, so the walks were not counted; set device=cpu, which gives "
                              "the same counts");
}

inline void release(void* memory) noexcept {
  try {
    thrust::device_free(thrust::device_ptr<void>(memory));
  } catch (const thrust::system_error&) {
    // The call that failed first has reported the cause.
  }
}

template <class T>
struct VectorAllocator : thrust::device_malloc_allocator<T> {
  template <class Other>
  struct rebind {
    using other = VectorAllocator<Other>;
  };

  thrust::device_ptr<T> allocate(size_t size) {
    return thrust::device_ptr<T>(static_cast<T*>(acquire(size * sizeof(T))));
  }
  void deallocate(thrust::device_ptr<T> memory, size_t) noexcept { release(memory.get()); }
};

template <class T>
using DeviceVector = thrust::device_vector<T, VectorAllocator<T>>;

// Gives each vector at least `size` elements. One that grows is freed first, and loses its
// contents.
template <class... Vectors>
void make_room(size_t size, Vectors&... vectors) {
  const auto grow = [size](auto& vector) {
    if (vector.size() >= size) return;
    std::decay_t<decltype(vector)>().swap(vector);
    vector.resize(size);
  };
  (grow(vectors), ...);
}

// The temporary storage of Thrust's algorithms, kept because each allocation stalls the GPU.
class ScratchAllocator {
 public:
  using value_type = char;

  char* allocate(std::ptrdiff_t bytes) {
    if (idle_.empty()) idle_.emplace_back();
    make_room(bytes, idle_.front());
    busy_.splice(busy_.begin(), idle_, idle_.begin());
    return thrust::raw_pointer_cast(busy_.front().data());
  }

  void deallocate(char* memory, size_t) noexcept {
    const auto block = std::find_if(busy_.begin(), busy_.end(), [memory](const auto& held) {
      return thrust::raw_pointer_cast(held.data()) == memory;
    });
    if (block != busy_.end()) idle_.splice(idle_.begin(), busy_, block);
  }

 private:
  std::list<DeviceVector<char>> idle_, busy_;
};

// Copies to memory that may be fresh. Its pages are touched first, because the driver copies for
// one thread at a time, and would keep the others waiting through each page fault.
template <class T>
void download(const DeviceVector<T>& from, int64_t size, T* to) {
  constexpr int64_t kPerPage = 4096 / sizeof(T);
  for (int64_t at = 0; at < size; at += kPerPage) to[at] = T{};
  thrust::copy_n(from.begin(), size, to);
}

template <class Vector>
auto raw(Vector& vector) {
  return thrust::raw_pointer_cast(vector.data());
}

}  // namespace stone::gpu
