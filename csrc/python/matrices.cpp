// Binds the kernels that build a graph's sparse matrix, and multiply by one.
#include <algorithm>
#include <numeric>
#include <optional>

#include "cpu/components.h"
#include "cpu/distinct.h"
#include "cpu/kernels.h"
#include "cpu/merge.h"
#include "python/calls.h"

namespace stone {
namespace {

Array<float> multiply(const Array<int64_t>& indptr, const Array<int32_t>& indices,
                      const std::optional<Array<float>>& values, const Array<float>& dense,
                      py::handle threads) {
  const int64_t* const offsets = indptr.data();
  const int64_t num_rows = indptr.size() - 1;
  require(num_rows >= 0 && offsets[0] == 0 && std::is_sorted(offsets, offsets + num_rows + 1) &&
              offsets[num_rows] <= std::min(indices.size(), values ? values->size() : kMaxInt64) &&
              dense.ndim() == 2,
          "multiply needs a CSR matrix and a two-dimensional array");
  const cpu::Product product{offsets,       indices.data(), values ? values->data() : nullptr,
                             dense.data(),  num_rows,       dense.shape(0),
                             dense.shape(1)};
  Array<float> result({num_rows, product.width});
  float* const out = result.mutable_data();
  run_kernel([&](Job& job) { cpu::multiply(product, out, job); }, check_threads(threads),
             Simd::kAvx512);
  return result;
}

py::tuple merge_edges(Array<int32_t> ends, const Array<float>& weights, py::handle num_nodes,
                      bool directed, py::handle threads) {
  require(ends.size() == 2 * weights.size(), "each edge needs a source, a target and a weight");
  const auto nodes = setting<int32_t>("num_nodes", num_nodes, 0, kMaxInt32 - 1);
  const cpu::EdgeList edges{ends.mutable_data(), weights.data(), weights.size(), nodes, directed};
  auto merged = run_kernel([&](Job& job) { return cpu::merge_edges(edges, job); },
                           check_threads(threads), Simd::kBaseline);
  return py::make_tuple(to_numpy(std::move(merged.degrees)), to_numpy(std::move(merged.weights)),
                        merged.distinct_arcs);
}

int64_t sum_degrees(const Array<int32_t>& degrees) {
  const int32_t *const first = degrees.data(), *const last = first + degrees.size();
  require(degrees.size() < kMaxInt32 && std::all_of(first, last, [](int d) { return d >= 0; }),
          "each node needs a degree that is not negative");
  return std::accumulate(first, last, int64_t{0});
}

std::pair<int64_t, int64_t> count_components(const Array<int32_t>& degrees,
                                             const Array<int32_t>& indices) {
  require(sum_degrees(degrees) == indices.size(), "the degrees must add up to the edges");
  const py::gil_scoped_release without_gil;
  cpu::Components components(degrees.size());
  components.join(degrees.data(), indices.data(), indices.size());
  return components.count();
}

void mirror_edges(Array<int32_t> degrees, Array<int32_t> columns, py::handle threads) {
  require(2 * sum_degrees(degrees) <= columns.size(), "the columns need room for both directions");
  int32_t* const sizes = degrees.mutable_data();
  int32_t* const entries = columns.mutable_data();
  run_kernel([&](Job& job) { cpu::mirror_edges(sizes, degrees.size(), entries, nullptr, job); },
             check_threads(threads), Simd::kBaseline);
}

// Takes the buffers of a chunk of an Arrow column, and returns each text's number.
Array<int32_t> number_texts(cpu::DistinctTexts& distinct, const Array<int32_t>& offsets,
                            const Array<uint8_t>& bytes) {
  const int32_t* const first = offsets.data();
  const int64_t size = offsets.size() - 1;
  require(size >= 0 && first[0] >= 0 && first[size] <= bytes.size() &&
              std::is_sorted(first, first + size + 1),
          "a chunk's offsets must ascend within its bytes");
  Array<int32_t> codes(size);
  int32_t* const out = codes.mutable_data();
  {
    const py::gil_scoped_release without_gil;
    distinct.add(first, reinterpret_cast<const char*>(bytes.data()), size, out);
  }
  return codes;
}

py::tuple text_buffers(const cpu::DistinctTexts& distinct) {
  Buffer<int64_t> offsets(int64_t{distinct.size()} + 1);
  Buffer<uint8_t> bytes(distinct.num_bytes());
  distinct.copy_to(offsets.data(), reinterpret_cast<char*>(bytes.data()));
  return py::make_tuple(to_numpy(std::move(offsets)), to_numpy(std::move(bytes)));
}

}  // namespace

void bind_matrices(py::module_& module) {
  using namespace py::literals;
  module.def("multiply", &multiply, "indptr"_a, "indices"_a, "values"_a, "dense"_a, "threads"_a);
  module.def("merge_edges", &merge_edges, "ends"_a.noconvert(), "weights"_a, "num_nodes"_a,
             "directed"_a, "threads"_a);
  module.def("mirror_edges", &mirror_edges, "degrees"_a.noconvert(), "columns"_a.noconvert(),
             "threads"_a);
  module.def("count_components", &count_components, "degrees"_a, "indices"_a);
  py::class_<cpu::DistinctTexts>(module, "DistinctTexts")
      .def(py::init<>())
      .def("add", &number_texts, "offsets"_a, "text"_a)
      .def("buffers", &text_buffers);
}

}  // namespace stone
