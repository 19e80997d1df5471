// Binds the walker, the pattern codes and the GPU's state.
#include <algorithm>
#include <optional>
#include <vector>

#include "cpu/kernels.h"
#include "cuda/counter.h"
#include "python/calls.h"

namespace stone {
namespace {

constexpr int64_t kMaxWords = 1 << 20;

int check_length(py::handle value) { return setting<int>("length", value, 1, kMaxLength); }
int check_num_walks(py::handle value) { return setting<int>("num_walks", value, 1, kMaxWalks); }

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

}  // namespace

void bind_walks(py::module_& module) {
  using namespace py::literals;
  module.attr("MAX_LENGTH") = kMaxLength;
  module.attr("MAX_WALKS") = kMaxWalks;
  module.def("encode_all", &encode_all, "labels"_a);
  module.def("decode_all", &decode_all, "patterns"_a);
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

}  // namespace stone
