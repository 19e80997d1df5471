cmake_minimum_required(VERSION 3.24)
include(${CMAKE_CURRENT_LIST_DIR}/../cuda/architectures.cmake)

function(expect capabilities expected)
  stone_architectures("${capabilities}" "compute_75\ncompute_100\ncompute_80\ncompute_90\n" chosen)
  if(NOT chosen STREQUAL expected)
    message(FATAL_ERROR "GPUs '${capabilities}' got '${chosen}', not '${expected}'")
  endif()
endfunction()

expect("9.0" "90")
expect("12.0" "100")  # newer than nvcc
expect("7.0" "")  # older than nvcc
expect("8.6;9.0;8.0" "80;90")
expect("" "75")
