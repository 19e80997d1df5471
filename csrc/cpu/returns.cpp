// Counts what `first_return` would, faster: a node's walks move in lock step, and each is dropped
// as soon as it has ended or has strayed too far to come back in time.
#include <algorithm>
#include <array>
#include <vector>

#include "cpu/batch.h"
#include "cpu/kernels.h"
#include "cpu/lanes.h"
#include "cpu/parallel.h"
#include "cpu/surroundings.h"
#include "shared/rooted.h"

namespace stone::cpu {
namespace {

constexpr int kRootedLanes = 25 * kVectorLanes;
constexpr int kBatches = 2;  // they take turns, so that one computes while another's reads arrive

// Walks from one root. Each half of a step ends by prefetching what the other half will read.
template <class Offset>
class RootedBatch {
 public:
  RootedBatch(const Csr<Offset>& csr, const WalkRequest& request, const Job& job)
      : csr_(csr), request_(request), job_(job), strata_(request.num_walks) {}

  // Takes the first step of as many walks as fit, from `first_walk` on.
  void start(int32_t root, int32_t first_walk) {
    const Offset first_edge = csr_.indptr[root];
    const uint32_t degree = csr_.degree(root);
    const Stream stream = stream_ = Stream::of(root_key(request_.seed, Purpose::kReturns), root);
    const Strata strata = strata_;
    root_ = root;
    size_ = degree == 0 ? 0 : std::min(kRootedLanes, request_.num_walks - first_walk);
    for (int lane = 0, lanes = whole_vectors(size_); lane < lanes; ++lane) {
      walks_[lane] = first_walk + lane;
      const Stream walk = walk_stream(stream, walks_[lane]);
      fractions_[lane] = strata.fraction(walks_[lane], walk[0]);
      edges_[lane] = first_edge + spend(fractions_[lane], degree, walk[1]);
      previous_[lane] = root;
    }
    gather(csr_.indices, edges_, size_, nodes_);
    prefetch_all(csr_.indptr, nodes_, size_);
  }

  void choose_edges(int step) {
    gather_ranges(csr_.indptr, nodes_, size_, ranges_);
    const Stream stream = stream_;
    for (int lane = 0, lanes = whole_vectors(size_); lane < lanes; ++lane) {
      const Offset degree = ranges_[lane].end - ranges_[lane].begin;
      choices_[lane] = degree > 1 ? static_cast<uint32_t>(degree - 1) : 0;
      first_edges_[lane] = degree > 1 ? ranges_[lane].begin : 0;  // any edge will do for a leaf
      const uint32_t word = walk_stream(stream, walks_[lane])[step];
      picks_[lane] = spend(fractions_[lane], choices_[lane], word);
      edges_[lane] = first_edges_[lane] + picks_[lane];
    }
    prefetch_all(csr_.indices, edges_, size_);
  }

  // Returns the number of walks that came home.
  int32_t follow_edges(int step) {
    const int size = size_, lanes = whole_vectors(size);
    gather(csr_.indices, edges_, size, next_);
    int32_t any_turn_back = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      const bool turns_back = next_[lane] == previous_[lane];
      edges_[lane] =
          first_edges_[lane] + avoid_turning_back(picks_[lane], choices_[lane], turns_back);
      any_turn_back |= turns_back;
    }
    if (any_turn_back) gather(csr_.indices, edges_, size, next_);

    const int32_t root = root_;
    int32_t returned = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      const bool moved = (lane < size) & (choices_[lane] > 0);
      returned += moved & (next_[lane] == root);
      going_[lane] = moved & (next_[lane] != root);
      previous_[lane] = nodes_[lane];
      nodes_[lane] = next_[lane];
    }
    if (step < request_.length) drop_finished(step);
    return returned;
  }

 private:
  void drop_finished(int step) {
    // The second step has just brought the lists of the root's neighbours into the cache.
    if (step == 2) surroundings_.map(csr_, root_, size_);
    surroundings_.clear_strays(nodes_, size_, request_.length - step, going_);
    size_ = pack(job_, going_, size_, walks_, fractions_, previous_, nodes_);
    prefetch_all(csr_.indptr, nodes_, size_);
  }

  template <class T>
  using Lanes = T[kRootedLanes];

  alignas(64) Lanes<Range<Offset>> ranges_{};
  Lanes<Offset> first_edges_{}, edges_{};
  Lanes<uint32_t> walks_{}, fractions_{}, choices_{}, picks_{};
  Lanes<int32_t> previous_{}, nodes_{}, next_{}, going_{};
  Surroundings surroundings_;
  int size_ = 0;
  int32_t root_ = 0;
  Stream stream_{};
  const Csr<Offset> csr_;
  const WalkRequest& request_;
  const Job& job_;
  const Strata strata_;
};

template <class Batches>
void count_rows(Batches& batches, const WalkRequest& request, const Block& block, int32_t* counts) {
  const int width = request.length + 1;
  std::fill(counts + block.begin * width, counts + block.end * width, 0);
  for (int64_t row = block.begin; row < block.end; row += kBatches) {
    const int size = std::min<int64_t>(kBatches, block.end - row);
    for (int32_t first_walk = 0; first_walk < request.num_walks; first_walk += kRootedLanes) {
      for (int i = 0; i < size; ++i) batches[i].start(request.nodes[row + i], first_walk);
      for (int step = 2; step <= request.length; ++step) {
        for (int i = 0; i < size; ++i) batches[i].choose_edges(step);
        for (int i = 0; i < size; ++i) {
          counts[(row + i) * width + step] += batches[i].follow_edges(step);
        }
      }
    }
  }
}

}  // namespace

Buffer<int32_t> count_returns(const Graph& graph, const WalkRequest& request, Job& job) {
  Buffer<int32_t> counts(request.num_nodes * (request.length + 1));
  parallel_for(job, request.num_nodes, 8 * rows_per_block(request), [&](const Block& block) {
    graph.visit([&](const auto& csr) {
      std::vector batches(kBatches, RootedBatch(csr, request, job));
      run_vectorised(job, [&] { count_rows(batches, request, block, counts.data()); });
    });
    job.nodes_done += block.end - block.begin;
  });
  return counts;
}

}  // namespace stone::cpu
