// Numbering texts and merging edges, each against the same job done with a std::map.
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "check.h"
#include "cpu/distinct.h"
#include "cpu/merge.h"

using namespace stone;
using Arcs = std::map<std::pair<int32_t, int32_t>, float>;

struct Merged {
  Arcs arcs;
  int64_t distinct_arcs;
};

struct Edges {
  int32_t num_nodes;
  std::vector<int32_t> ends{};
  std::vector<float> weights{};

  void add(int32_t source, int32_t target, float weight) {
    ends.insert(ends.end(), {source, target});
    weights.push_back(weight);
  }

  Merged merge(bool directed, int threads = 1) const {
    Job job;
    job.threads = threads;
    std::vector<int32_t> columns = ends;
    const auto size = static_cast<int64_t>(weights.size());
    const cpu::MergedEdges merged =
        cpu::merge_edges({columns.data(), weights.data(), size, num_nodes, directed}, job);
    CHECK(merged.degrees.size() == num_nodes);
    Arcs arcs;
    for (int32_t row = 0, i = 0; row < num_nodes; ++row) {
      for (int32_t k = 0; k < merged.degrees[row]; ++k, ++i) {
        CHECK(k == 0 || columns[i - 1] < columns[i]);
        arcs[{row, columns[i]}] = merged.weights[i];
      }
    }
    CHECK(static_cast<int64_t>(arcs.size()) == merged.weights.size());
    return {arcs, merged.distinct_arcs};
  }
};

void texts_are_numbered_in_order_of_first_appearance() {
  std::mt19937 random(1);
  cpu::DistinctTexts distinct;
  std::map<std::string, int32_t> numbers;
  for (const int count : {0, 1, 63, 64, 65, 20'000}) {  // round a batch, and past several resizes
    std::string bytes;
    std::vector<int32_t> offsets{0}, expected, codes(count);
    for (int i = 0; i < count; ++i) {
      std::string text(random() % 18, '\0');  // like the padding, so only lengths tell some apart
      for (char& byte : text) byte = random() % 2 ? '\0' : '\xff';
      bytes += text;
      offsets.push_back(static_cast<int32_t>(bytes.size()));
      expected.push_back(numbers.emplace(text, numbers.size()).first->second);
    }
    distinct.add(offsets.data(), bytes.data(), count, codes.data());
    CHECK(codes == expected);
  }
  CHECK(distinct.size() == static_cast<int32_t>(numbers.size()));
  std::vector<int64_t> offsets(distinct.size() + 1);
  std::vector<char> bytes(distinct.num_bytes());
  distinct.copy_to(offsets.data(), bytes.data());
  for (const auto& [text, i] : numbers) {
    CHECK(std::string(bytes.data() + offsets[i], bytes.data() + offsets[i + 1]) == text);
  }
}

void repeats_add_up_without_loops_and_zeros(int32_t num_nodes, int count) {
  std::mt19937 random(count);
  Edges edges{num_nodes};
  Arcs one_way, both_ways;
  for (int i = 0; i < count; ++i) {
    const int32_t source = random() % num_nodes, target = random() % num_nodes;
    const float weight = random() % 4;
    edges.add(source, target, weight);
    if (source == target || weight == 0) continue;
    one_way[{source, target}] += weight;
    both_ways[{target, source}] = both_ways[{source, target}] += weight;
  }
  for (const bool directed : {false, true}) {
    const Merged merged = edges.merge(directed, 3);
    CHECK(merged.arcs == (directed ? one_way : both_ways));
    CHECK(merged.distinct_arcs == static_cast<int64_t>(one_way.size()));
  }
}

void a_list_of_both_directions_is_not_doubled() {
  Edges edges{3, {0, 1, 1, 0}, {2, 2}};
  CHECK(edges.merge(false).arcs.at({0, 1}) == 2);
  edges.add(1, 2, 1);
  CHECK(edges.merge(false).arcs.at({0, 1}) == 4);
}

bool is_refused(int32_t source, int32_t target, float weight) {
  try {
    Edges{3, {source, target}, {weight}}.merge(false);
  } catch (const std::invalid_argument&) {
    return true;
  }
  return false;
}

void bad_edges_are_refused() {
  CHECK(is_refused(-1, 0, 1) && is_refused(0, 3, 1));
  CHECK(is_refused(0, 1, -1) && is_refused(0, 1, NAN));
  CHECK(!is_refused(0, 2, 1));
}

int main() {
  texts_are_numbered_in_order_of_first_appearance();
  for (const int32_t num_nodes : {1, 5, 200, 5000}) {  // long rows, short ones and several blocks
    for (const int count : {0, 1, 33, 8000}) {
      repeats_add_up_without_loops_and_zeros(num_nodes, count);
    }
  }
  repeats_add_up_without_loops_and_zeros(3001, 400'000);  // mirrored by several threads
  a_list_of_both_directions_is_not_doubled();
  bad_edges_are_refused();
}
