cmake_minimum_required(VERSION 3.24)
project(graphstone LANGUAGES CXX)

# The environment can set each switch too, which is the easy way to reach it through pip.
function(stone_switch name default help)
  if(NOT "$ENV{${name}}" STREQUAL "")
    set(default "$ENV{${name}}")
  endif()
  set(${name} "${default}" CACHE STRING "${help}")
endfunction()
stone_switch(STONE_CUDA AUTO "Build the CUDA kernel: AUTO (if nvcc works), ON or OFF")
stone_switch(STONE_WERROR OFF "Treat compiler warnings as errors")
stone_switch(STONE_SANITIZE OFF "Build the C++ tests with AddressSanitizer and UBSan")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${STONE_WERROR})
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-fopenmp-simd>")
if(STONE_SANITIZE AND NOT SKBUILD)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitizers};-O1;-g1;-D_GLIBCXX_ASSERTIONS>")
  add_link_options(${sanitizers})
endif()

find_package(Threads REQUIRED)
add_library(stone_cpu STATIC
  csrc/cpu/assemble.cpp csrc/cpu/count.cpp csrc/cpu/graph.cpp csrc/cpu/multiply.cpp
  csrc/cpu/neighbours.cpp csrc/cpu/pairs.cpp csrc/cpu/parallel.cpp csrc/cpu/returns.cpp
  csrc/cpu/triangles.cpp csrc/cpu/walks.cpp
  csrc/cpu/distinct.cpp csrc/cpu/merge.cpp)
target_include_directories(stone_cpu PUBLIC csrc)
target_link_libraries(stone_cpu PUBLIC Threads::Threads)

# pip builds the extension. CMake on its own builds the C++ tests, which need no Python.
if(SKBUILD)
  include(csrc/cuda/detect.cmake)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  pybind11_add_module(_core NO_EXTRAS
    csrc/python/module.cpp csrc/python/matrices.cpp csrc/python/walks.cpp
    $<IF:$<BOOL:${stone_has_cuda}>,csrc/cuda/counter.cu,csrc/cuda/absent.cpp>)
  if(NOT stone_has_cuda)
    set_source_files_properties(csrc/cuda/absent.cpp PROPERTIES COMPILE_DEFINITIONS
      "STONE_WHY_NO_CUDA=\"${stone_why_no_cuda}\";STONE_UNUSED_GPU=\"${stone_unused_gpu}\"")
  endif()
  target_link_libraries(_core PRIVATE stone_cpu)
  install(TARGETS _core LIBRARY DESTINATION stone)
else()
  enable_testing()
  add_subdirectory(csrc/tests)
endif()
