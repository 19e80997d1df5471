// stone._core: checks the arguments, releases the GIL and calls a kernel.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "cpu/components.h"
#include "cpu/distinct.h"
#include "cpu/kernels.h"
#include "cpu/merge.h"
#include "cuda/counter.h"

namespace py = pybind11;

namespace stone {
namespace {

constexpr int64_t kMaxInt32 = std::numeric_limits<int32_t>::max();
constexpr int64_t kMaxInt64 = std::numeric_limits<int64_t>::max();
constexpr int64_t kMaxThreads = 4096;
constexpr int64_t kMaxWords = 1 << 20;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

void require(bool holds, const std::string& message) {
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

int check_threads(py::handle value) { return setting<int>("threads", value, 1, kMaxThreads); }
int check_length(py::handle value) { return setting<int>("length", value, 1, kMaxLength); }
int check_num_walks(py::handle value) { return setting<int>("num_walks", value, 1, kMaxWalks); }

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

std::vector<Word> sorted_words(const Array<uint64_t>& codes) {
  require(codes.size() <= kMaxWords,
          "there may be at most " + std::to_string(kMaxWords) + " words");
  std::vector<Word> words(codes.size());
  for (int32_t id = 0; id < codes.size(); ++id) words[id] = {codes.data()[id], id};
  std::sort(words.begin(), words.end(), [](Word a, Word b) { return a.code < b.code; });
  const auto same = [](Word a, Word b) { return a.code == b.code; };
  require(std::adjacent_find(words.begin(), words.end(), same) == words.end(),
          "words must not repeat");
  return words;
}

class Walker {
 public:
  Walker(const py::array& indptr, const py::array& indices, const py::object& weights,
         py::handle seed, py::handle threads, bool on_gpu, int simd)
      : borrowed_(py::make_tuple(indptr, indices)),
        seed_(setting<uint64_t>("seed", seed, 0, kMaxInt64)),
        threads_(check_threads(threads)),
        simd_(static_cast<Simd>(simd)),
        graph_(check_graph(indptr, indices, weights)) {
    if (on_gpu) gpu_counter_ = run([&](Job&) { return gpu::upload(graph_); });
  }

  py::tuple count(const Array<int64_t>& nodes, py::handle num_walks, py::handle length,
                  py::handle progress, const std::optional<Array<uint64_t>>& words,
                  py::handle word_length) const {
    const Buffer<int32_t> starts = check_nodes(nodes);
    WalkRequest request = walk_request(starts, num_walks, length);
    const std::vector<Word> sorted = words ? sorted_words(*words) : std::vector<Word>();
    WordList list{sorted.data(), static_cast<int32_t>(sorted.size()), request.length};
    if (!word_length.is_none())
      list.length = setting<int>("word_length", word_length, 1, list.length);
    if (words) request.words = &list;
    auto found = run(
        [&](Job& job) {
          return gpu_counter_ ? gpu_counter_->count_patterns(request, job)
                              : cpu::count_patterns(graph_, request, job);
        },
        progress);
    return py::make_tuple(to_numpy(std::move(found.indptr)), to_numpy(std::move(found.columns)),
                          to_numpy(std::move(found.counts)), to_numpy(std::move(found.patterns)));
  }

  py::array walks(const Array<int64_t>& nodes, py::handle num_walks, py::handle length) const {
    const Buffer<int32_t> starts = check_nodes(nodes);
    const WalkRequest request = walk_request(starts, num_walks, length);
    return to_numpy(run([&](Job& job) { return cpu::sample_walks(graph_, request, job); }))
        .reshape({request.num_nodes, int64_t{request.num_walks}, int64_t{request.length + 1}});
  }

  py::array returns(const Array<int64_t>& nodes, py::handle num_walks, py::handle length,
                    py::handle progress) const {
    const Buffer<int32_t> roots = check_nodes(nodes);
    const WalkRequest request = walk_request(roots, num_walks, length);
    const auto kernel = [&](Job& job) {
      return gpu_counter_ ? gpu_counter_->count_returns(request, job)
                          : cpu::count_returns(graph_, request, job);
    };
    return to_numpy(run(kernel, progress))
        .reshape({request.num_nodes, int64_t{request.length + 1}});
  }

  py::tuple pairs(py::handle num_pairs, py::handle length, py::handle window,
                  py::handle draw) const {
    const cpu::PairRequest request{setting<int64_t>("num_pairs", num_pairs, 0, kMaxInt32),
                                   check_length(length),
                                   setting<int>("window", window, 1, kMaxInt32), seed_,
                                   setting<uint64_t>("draw", draw, 0, kMaxInt64)};
    auto pairs = run([&](Job& job) { return cpu::sample_pairs(graph_, request, job); });
    return py::make_tuple(to_numpy(std::move(pairs.centres)), to_numpy(std::move(pairs.contexts)));
  }

  py::tuple sample_neighbours(const Array<int64_t>& nodes, py::handle fanout,
                              py::handle draw) const {
    const Buffer<int32_t> sources = check_nodes(nodes);
    const cpu::NeighbourRequest request{sources.data(), sources.size(),
                                        setting<uint32_t>("fanout", fanout, 1, kMaxInt32), seed_,
                                        setting<uint64_t>("draw", draw, 0, kMaxInt64)};
    auto sample = run([&](Job& job) { return cpu::sample_neighbours(graph_, request, job); });
    return py::make_tuple(to_numpy(std::move(sample.indptr)), to_numpy(std::move(sample.edges)));
  }

  py::array triangles(py::handle progress) const {
    return to_numpy(run([&](Job& job) { return cpu::count_triangles(graph_, job); }, progress));
  }

 private:
  template <class Kernel>
  std::invoke_result_t<Kernel, Job&> run(const Kernel& kernel, py::handle progress = {}) const {
    return run_kernel(kernel, threads_, simd_, progress);
  }

  cpu::Graph check_graph(const py::array& indptr, const py::array& indices,
                         const py::object& weights) const {
    require((is_vector_of<int32_t>(indptr) || is_vector_of<int64_t>(indptr)) &&
                indptr.size() >= 1 && indptr.size() <= kMaxInt32,
            "graph.indptr must be an int32 or int64 vector of 1 to 2147483647 offsets");
    require(is_vector_of<int32_t>(indices), "graph.indices must be an int32 vector");
    const float* weight_data = nullptr;
    if (!weights.is_none()) {
      require(is_vector_of<float>(weights) && weights.cast<py::array>().size() == indices.size(),
              "graph.weights must be a float32 vector as long as graph.indices");
      weight_data = weights.cast<Array<float>>().data();
    }
    const auto num_nodes = static_cast<int32_t>(indptr.size() - 1);
    const auto* targets = static_cast<const int32_t*>(indices.data());
    const int64_t num_edges = indices.size();
    const auto build = [&](const auto* offsets) {
      return run([&](Job& job) {
        return cpu::Graph(offsets, num_nodes, targets, num_edges, weight_data, job);
      });
    };
    return is_vector_of<int32_t>(indptr) ? build(static_cast<const int32_t*>(indptr.data()))
                                         : build(static_cast<const int64_t*>(indptr.data()));
  }

  Buffer<int32_t> check_nodes(const Array<int64_t>& nodes) const {
    Buffer<int32_t> checked(nodes.size());
    std::transform(nodes.data(), nodes.data() + nodes.size(), checked.begin(), [&](int64_t node) {
      if (0 <= node && node < graph_.num_nodes()) return static_cast<int32_t>(node);
      throw std::invalid_argument("nodes must be positions from 0 to " +
                                  std::to_string(graph_.num_nodes() - 1) + ", got " +
                                  std::to_string(node));
    });
    return checked;
  }

  WalkRequest walk_request(const Buffer<int32_t>& nodes, py::handle num_walks,
                           py::handle length) const {
    return {nodes.data(), nodes.size(), check_num_walks(num_walks), check_length(length), seed_};
  }

  py::tuple borrowed_;  // keeps alive the arrays that graph_ points into
  uint64_t seed_;
  int threads_;
  Simd simd_;
  cpu::Graph graph_;
  std::unique_ptr<gpu::Counter> gpu_counter_;  // null on the CPU
};

Array<uint64_t> encode_all(const Array<int64_t>& walks) {
  require(walks.ndim() == 2 && walks.shape(1) >= 1 && walks.shape(1) <= kMaxLength + 1,
          "labels must be rows of 1 to " + std::to_string(kMaxLength + 1) + " integers");
  const auto rows = walks.unchecked<2>();
  const auto length = static_cast<int>(rows.shape(1) - 1);
  Array<uint64_t> codes(rows.shape(0));
  uint64_t* out = codes.mutable_data();
  for (py::ssize_t row = 0; row < rows.shape(0); ++row) {
    int64_t path[kMaxLength + 1][1];
    for (int i = 0; i <= length; ++i) {
      const int64_t label = path[i][0] = rows(row, i);
      if (label >= 0 ? i > 0 && path[i - 1][0] < 0 : i == 0 || label != kDeadEnd) {
        throw std::invalid_argument(
            "labels must be integers from 0 up, then only -1 as padding; row " +
            std::to_string(row) + " is not");
      }
    }
    int64_t code;
    encode(path, length, &code);
    out[row] = static_cast<uint64_t>(code);
  }
  return codes;
}

Array<int8_t> decode_all(const Array<uint64_t>& patterns) {
  Array<int8_t> labels({patterns.size(), py::ssize_t{kMaxLength + 1}});
  std::fill_n(labels.mutable_data(), labels.size(), kDeadEnd);
  for (py::ssize_t row = 0; row < patterns.size(); ++row) {
    const uint64_t code = patterns.data()[row];
    if (decode(code, labels.mutable_data(row)) == 0) {
      throw std::invalid_argument("pattern " + std::to_string(code) +
                                  " is not the code of any walk");
    }
  }
  return labels;
}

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

void raise_stone_error(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::invalid_argument& error) {
    py::set_error(py::module_::import("stone.errors").attr("StoneError"), error.what());
  }
}

}  // namespace
}  // namespace stone

PYBIND11_MODULE(_core, module) {
  using namespace stone;
  using namespace py::literals;
  py::register_local_exception_translator(raise_stone_error);
  module.attr("MAX_LENGTH") = kMaxLength;
  module.attr("MAX_WALKS") = kMaxWalks;
  module.def("encode_all", &encode_all, "labels"_a);
  module.def("decode_all", &decode_all, "patterns"_a);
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
  module.def("check_threads", &check_threads, "threads"_a);
  module.def("check_length", &check_length, "length"_a);
  module.def("check_num_walks", &check_num_walks, "num_walks"_a);
  module.def("cuda_device", [] { return gpu::probe().device; });
  module.def("cuda_problem", [] { return gpu::probe().problem; });
  py::class_<Walker>(module, "Walker")
      .def(py::init<py::array, py::array, py::object, py::handle, py::handle, bool, int>(),
           "indptr"_a, "indices"_a, "weights"_a, "seed"_a, "threads"_a, "on_gpu"_a = false,
           "simd"_a = static_cast<int>(Simd::kAvx512))
      .def("count", &Walker::count, "nodes"_a, "num_walks"_a, "length"_a, "progress"_a,
           "words"_a = py::none(), "word_length"_a = py::none())
      .def("walks", &Walker::walks, "nodes"_a, "num_walks"_a, "length"_a)
      .def("returns", &Walker::returns, "nodes"_a, "num_walks"_a, "length"_a, "progress"_a)
      .def("pairs", &Walker::pairs, "num_pairs"_a, "length"_a, "window"_a, "draw"_a)
      .def("sample_neighbours", &Walker::sample_neighbours, "nodes"_a, "fanout"_a, "draw"_a)
      .def("triangles", &Walker::triangles, "progress"_a);
}
