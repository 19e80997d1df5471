// Every direct call to the CUDA runtime. It is plain C++, so the tests run it on a pretend one.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "cuda/counter.h"

namespace stone::gpu {

// Also forgets the error, or the next kernel launch would report it as its own.
inline std::string explain(cudaError_t status) {
  cudaGetLastError();
  return cudaGetErrorString(status);
}

inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string(call) + " failed: " + explain(status));
}

// The thread's current GPU. Every thread starts on GPU 0, so under torchrun that stands for the
// rank's own. This opens no context.
inline int own_device() {
  int device = 0, count = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  const char* const local_rank = std::getenv("LOCAL_RANK");
  if (device != 0 || !local_rank) return device;
  check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
  return std::max(0, std::atoi(local_rank)) % count;
}

// Works on one GPU for a while, since the caller, torch for one, may have chosen another.
class DeviceScope {
 public:
  explicit DeviceScope(int device) { check(cudaSetDevice(device), "cudaSetDevice"); }
  ~DeviceScope() { cudaSetDevice(previous_); }  // cannot throw; a later call reports any failure

 private:
  int previous_ = own_device();  // going back to GPU 0 would open a context there
};

struct CudaRuntime {
  using Scope = DeviceScope;

  // For a thread that ends with its work, and so has no GPU to go back to.
  static void select(int device) { check(cudaSetDevice(device), "cudaSetDevice"); }

  static int64_t free_bytes() {
    size_t free = 0, total = 0;
    check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return static_cast<int64_t>(free);
  }
};

inline std::string dotted(int major, int minor) {
  return std::to_string(major) + "." + std::to_string(minor);
}

inline std::string cuda_version(int code) { return dotted(code / 1000, code % 1000 / 10); }

// Whether this process's GPU can start `kernel`, and so the others of this build.
inline Probe probe_with(const void* kernel) {
  int driver = 0, count = 0;
  cudaDriverGetVersion(&driver);
  const cudaError_t status = cudaGetDeviceCount(&count);
  cudaGetLastError();
  if (driver == 0 || status == cudaErrorStubLibrary) return {"", "there is no NVIDIA driver"};
  if (status == cudaErrorNoDevice) return {"", "the NVIDIA driver finds no GPU"};

  Probe found{"the GPU", ""};
  if (status == cudaErrorInsufficientDriver) {
    found.problem = "the NVIDIA driver supports CUDA " + cuda_version(driver) +
                    " and this build needs " + cuda_version(CUDART_VERSION) +
                    " (update the driver, or reinstall graphstone with an older nvcc)";
    return found;
  }
  try {
    check(status, "starting the NVIDIA driver");
    const int device = own_device();
    cudaDeviceProp properties;
    check(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
    found.device = "GPU " + std::to_string(device) + " (" + properties.name + ")";
    const DeviceScope scope(device);
    cudaFuncAttributes attributes;
    if (const cudaError_t loaded = cudaFuncGetAttributes(&attributes, kernel)) {
      found.problem = "this build's CUDA kernel cannot start on a GPU of compute capability " +
                      dotted(properties.major, properties.minor) + ": " + explain(loaded) +
                      " (reinstall graphstone on this machine, with an nvcc that knows the GPU)";
    }
  } catch (const std::runtime_error& error) {
    found.problem = error.what();
  }
  return found;
}

}  // namespace stone::gpu
