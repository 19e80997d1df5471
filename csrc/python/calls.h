// What every binding does: check the arguments, release the GIL and call a kernel.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <limits>
#include <memory>
#include <stdexcept>
#include <string>

#include "job.h"

namespace py = pybind11;

namespace stone {

constexpr int64_t kMaxInt32 = std::numeric_limits<int32_t>::max();
constexpr int64_t kMaxInt64 = std::numeric_limits<int64_t>::max();
constexpr int64_t kMaxThreads = 4096;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

inline void require(bool holds, const std::string& message) {
  if (!holds) throw std::invalid_argument(message);
}

// Takes any object, so that a float or an overlong integer gets the same one-line error.
template <class Int>
Int setting(const char* name, py::handle value, int64_t low, int64_t high) {
  if (PyIndex_Check(value.ptr()) && !PyBool_Check(value.ptr())) {
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    if (!PyErr_Occurred() && !overflow && low <= number && number <= high) {
      return static_cast<Int>(number);
    }
    PyErr_Clear();
  }
  throw std::invalid_argument(std::string(name) + " must be an integer from " +
                              std::to_string(low) + " to " + std::to_string(high) + ", got " +
                              py::repr(value).cast<std::string>());
}

inline int check_threads(py::handle value) {
  return setting<int>("threads", value, 1, kMaxThreads);
}

template <class T>
bool is_vector_of(py::handle array) {
  return py::isinstance<Array<T>>(array) && array.cast<py::array>().ndim() == 1;
}

template <class T>
py::array to_numpy(Buffer<T>&& buffer) {
  auto owner = std::make_unique<Buffer<T>>(std::move(buffer));
  const py::capsule base(owner.get(), [](void* held) { delete static_cast<Buffer<T>*>(held); });
  const Buffer<T>& held = *owner.release();
  return Array<T>(held.size(), held.data(), base);
}

// Runs `kernel` without the GIL, taking it back only to look for Ctrl-C and report progress.
template <class Kernel>
auto run_kernel(const Kernel& kernel, int threads, Simd simd, py::handle progress = {}) {
  Job job{threads, simd, [progress](int64_t nodes_done) {
            const py::gil_scoped_acquire with_gil;
            if (PyErr_CheckSignals() != 0) throw py::error_already_set();
            if (progress) progress(nodes_done);
          }};
  const py::gil_scoped_release without_gil;
  return kernel(job);
}

void bind_walks(py::module_& module);
void bind_matrices(py::module_& module);

}  // namespace stone
