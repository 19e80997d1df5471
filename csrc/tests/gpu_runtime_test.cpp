// The choice of a GPU and its diagnosis, against a pretend CUDA runtime.
#include <cstring>
#include <set>
#include <string>

#include "check.h"
#include "cuda/runtime.h"

using namespace stone::gpu;

struct Machine {
  int driver = CUDART_VERSION;
  cudaError_t on_start = cudaSuccess, on_loading = cudaSuccess;
  int current = 0;
  std::set<int> contexts;
} machine;

cudaError_t cudaDriverGetVersion(int* version) { return *version = machine.driver, cudaSuccess; }
cudaError_t cudaGetDeviceCount(int* count) { return *count = 4, machine.on_start; }
cudaError_t cudaGetDevice(int* device) { return *device = machine.current, cudaSuccess; }
cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t) { return "the runtime's words"; }

cudaError_t cudaSetDevice(int device) {
  machine.contexts.insert(machine.current = device);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  std::strcpy(properties->name, "Pretend");
  properties->major = 7;
  properties->minor = 0;
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, const void*) {
  machine.contexts.insert(machine.current);
  return machine.on_loading;
}

bool says(const Probe& found, const char* words) {
  return found.problem.find(words) != std::string::npos;
}

void a_rank_touches_only_its_own_gpu() {
  machine = {};
  setenv("LOCAL_RANK", "6", 1);
  const Probe found = probe_with(nullptr);
  CHECK(found.device == "GPU 2 (Pretend)" && found.problem.empty());
  CHECK(machine.contexts == std::set<int>{2});
  machine.current = 3;
  CHECK(own_device() == 3);
  unsetenv("LOCAL_RANK");
}

void the_caller_keeps_its_choice_of_gpu() {
  machine = {};
  {
    const DeviceScope scope(1);
    CHECK(machine.current == 1);
  }
  CHECK(machine.current == 0);
}

void a_machine_with_no_gpu_names_none() {
  machine = {0, cudaErrorInsufficientDriver, cudaSuccess, 0, {}};
  CHECK(probe_with(nullptr).device.empty() && says(probe_with(nullptr), "no NVIDIA driver"));
  machine = {CUDART_VERSION, cudaErrorNoDevice, cudaSuccess, 0, {}};
  CHECK(probe_with(nullptr).device.empty() && says(probe_with(nullptr), "finds no GPU"));
}

void a_gpu_that_cannot_be_used_is_named_with_the_cause() {
  machine = {11040, cudaErrorInsufficientDriver, cudaSuccess, 0, {}};
  CHECK(!probe_with(nullptr).device.empty() && says(probe_with(nullptr), "supports CUDA 11.4"));
  machine = {CUDART_VERSION, cudaSuccess, cudaErrorNoKernelImageForDevice, 0, {}};
  CHECK(!probe_with(nullptr).device.empty() && says(probe_with(nullptr), "capability 7.0"));
  machine = {CUDART_VERSION, cudaErrorSystemDriverMismatch, cudaSuccess, 0, {}};
  CHECK(!probe_with(nullptr).device.empty() && says(probe_with(nullptr), "the runtime's words"));
}

int main() {
  a_rank_touches_only_its_own_gpu();
  the_caller_keeps_its_choice_of_gpu();
  a_machine_with_no_gpu_names_none();
  a_gpu_that_cannot_be_used_is_named_with_the_cause();
}
