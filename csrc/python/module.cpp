// The module stone._core.
#include "python/calls.h"

namespace {

void raise_stone_error(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::invalid_argument& error) {
    py::set_error(py::module_::import("stone.errors").attr("StoneError"), error.what());
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator(raise_stone_error);
  module.def("check_threads", &stone::check_threads, py::arg("threads"));
  stone::bind_walks(module);
  stone::bind_matrices(module);
}
