# Enables the CUDA language and sets stone_has_cuda, as STONE_CUDA allows. pip hides what CMake
# prints, so a build without CUDA carries its reason, stone_why_no_cuda, and stone_unused_gpu.
include(CheckLanguage)
include(CheckSourceCompiles)
include(${CMAKE_CURRENT_LIST_DIR}/architectures.cmake)

string(TOUPPER "${STONE_CUDA}" cuda_switch)
set(stone_why_no_cuda "STONE_CUDA was off")
if(cuda_switch)
  set(stone_why_no_cuda "nvcc was not found (reinstall graphstone with nvcc on the PATH)")
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capabilities ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" capabilities "${capabilities}")
  find_program(stone_nvcc NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc
               PATHS /usr/local/cuda/bin NO_CACHE)
  if(stone_nvcc)
    if("$ENV{CUDACXX}" STREQUAL "")
      set(ENV{CUDACXX} "${stone_nvcc}")  # or check_language would look on the PATH alone
    endif()
    execute_process(COMMAND ${stone_nvcc} --list-gpu-arch OUTPUT_VARIABLE known ERROR_QUIET)
    set(stone_why_no_cuda "nvcc could not compile a test program with this C++ compiler")
    if(capabilities)
      set(stone_unused_gpu "the GPU")
    endif()
  endif()

  if(CMAKE_CUDA_ARCHITECTURES)
    set(ENV{CUDAARCHS} "${CMAKE_CUDA_ARCHITECTURES}")
  elseif("$ENV{CUDAARCHS}" STREQUAL "")
    stone_architectures("${capabilities}" "${known}" architectures)
    set(ENV{CUDAARCHS} "${architectures}")
  endif()

  if("$ENV{CUDAARCHS}" STREQUAL "")
    list(GET capabilities 0 capability)
    string(CONCAT stone_why_no_cuda "nvcc no longer knows GPUs of compute capability ${capability} "
                                    "(reinstall graphstone with an older nvcc)")
  else()
    check_language(CUDA)
    if(CMAKE_CUDA_COMPILER)
      set(CMAKE_CUDA_STANDARD 17)
      set(CMAKE_CUDA_RUNTIME_LIBRARY Static)  # so that the extension loads with no CUDA installed
      set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
      enable_language(CUDA)
      string(APPEND CMAKE_CUDA_FLAGS " --default-stream=per-thread")  # so that chunks overlap
      check_source_compiles(CUDA "
        #include <thrust/version.h>
        #include <variant>
        int main() { return std::variant<int>().index(); }" stone_has_cuda)
    endif()
  endif()
endif()

if(stone_has_cuda AND cuda_switch)
  message(STATUS "graphstone: building the CUDA kernel for ${CMAKE_CUDA_ARCHITECTURES}")
elseif(cuda_switch AND NOT cuda_switch STREQUAL "AUTO")
  message(FATAL_ERROR "STONE_CUDA=${STONE_CUDA} cannot be met, as ${stone_why_no_cuda}")
else()
  set(stone_has_cuda OFF)
  message(STATUS "graphstone: building for the CPU only, as ${stone_why_no_cuda}")
endif()
