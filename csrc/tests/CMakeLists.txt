function(stone_test name)
  add_executable(${name}_test ${name}_test.cpp)
  target_link_libraries(${name}_test PRIVATE stone_cpu)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

stone_test(generator)
stone_test(pattern)
stone_test(step)
stone_test(kernels)
stone_test(returns)
stone_test(reading)
add_test(NAME architectures
  COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/architectures_test.cmake)

# The GPU algorithm on Thrust's host back end needs only the headers: no nvcc, driver or GPU.
find_package(CUDAToolkit QUIET)
find_path(thrust_headers thrust/version.h HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl)
if(thrust_headers)
  stone_test(gpu_algorithm)
  target_include_directories(gpu_algorithm_test
    SYSTEM PRIVATE ${thrust_headers} ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(gpu_algorithm_test
    PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
  # Thrust names a back end by dereferencing a null pointer to an empty tag.
  target_compile_options(gpu_algorithm_test PRIVATE -fno-sanitize=null)
  set_tests_properties(gpu_algorithm PROPERTIES ENVIRONMENT ASAN_OPTIONS=allocator_may_return_null=1)
elseif(STONE_CUDA STREQUAL "ON")
  message(FATAL_ERROR "STONE_CUDA=ON needs Thrust's headers, which come with the CUDA toolkit")
else()
  message(STATUS "graphstone: no Thrust headers, so the GPU algorithm is not tested")
endif()

if(CUDAToolkit_FOUND)
  stone_test(gpu_runtime)
  target_include_directories(gpu_runtime_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
