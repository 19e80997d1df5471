// Turns one node's counts of patterns into its counts of words.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "cpu/assemble.h"
#include "shared/step.h"
#include "shared/words.h"

namespace stone::cpu {

class Translator {
 public:
  Translator(const WordList& list, int length)
      : list_(list), length_(length), counts_(list.size), is_counted_((list.size + 63) / 64) {}

  // Patterns are numbered in the order they are first added, so each is taken apart only once.
  void add(int32_t pattern, uint64_t code, int32_t count) {
    if (static_cast<size_t>(pattern) + 1 == starts_.size()) learn(code);
    for (size_t at = starts_[pattern]; at < starts_[pattern + 1]; ++at) {
      const uint32_t word = words_[at];
      counts_[word] += count;
      is_counted_[word / 64] |= uint64_t{1} << word % 64;
    }
  }

  // Writes what was added since the last call, by ascending word, and returns the end of it.
  Cell* flush(Cell* out) {
    for (size_t group = 0; group < is_counted_.size(); ++group) {
      for (uint64_t bits = std::exchange(is_counted_[group], 0); bits != 0; bits &= bits - 1) {
        const auto word = static_cast<int32_t>(64 * group + __builtin_ctzll(bits));
        *out++ = {word, std::exchange(counts_[word], 0)};
      }
    }
    return out;
  }

 private:
  void learn(uint64_t code) {
    int8_t labels[kMaxLength + 1];
    int32_t path[kMaxLength + 1][1];
    const int size = decode(code, labels);
    for (int i = 0; i <= kMaxLength; ++i) path[i][0] = i < size ? labels[i] : kDeadEnd;
    for_each_word<int64_t>(path, length_, list_, [&](int32_t word) { words_.push_back(word); });
    starts_.push_back(words_.size());
  }

  WordList list_;
  int length_;
  std::vector<size_t> starts_{0};  // of each pattern's run in `words_`
  std::vector<int32_t> words_, counts_;
  std::vector<uint64_t> is_counted_;  // a bit for each word
};

}  // namespace stone::cpu
