// The words of a walk: the pattern of each stretch of so many steps in it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "shared/pattern.h"

namespace stone {

struct Word {
  uint64_t code;
  int32_t id;
};

// The words to count. A word's id is its column, and is below `size`.
struct WordList {
  const Word* words;  // ascending by code
  int32_t size;
  int length;  // in steps, at most the walks'

  // The most different words that so many walks can show.
  int64_t most_in(int64_t num_walks, int walk_length) const {
    return std::min<int64_t>(size, num_walks * (walk_length - length + 1));
  }

  // The id of the word with this code, or -1.
  STONE_SHARED int32_t find(uint64_t code) const {
    int32_t low = 0;
    for (int32_t high = size; low < high;) {
      const int32_t middle = low + (high - low) / 2;
      words[middle].code < code ? low = middle + 1 : high = middle;
    }
    return low < size && words[low].code == code ? words[low].id : -1;
  }
};

// Calls `use(id)` for each listed word in a walk of `length` steps. A dead end cuts the last
// stretches short. The path is used up: it is shifted, since a GPU cannot index its registers.
template <class Code, class Use>
STONE_SHARED void for_each_word(int32_t (*path)[1], int length, const WordList& list,
                                const Use& use) {
  for (int first = 0; first + list.length <= length && path[0][0] >= 0; ++first) {
    Code code;
    encode(path, list.length, &code);
    if (const int32_t id = list.find(code); id >= 0) use(id);
    STONE_UNROLL_ON_GPU
    for (int position = 0; position < kMaxLengthOf<Code>; ++position) {
      path[position][0] = path[position + 1][0];
    }
  }
}

}  // namespace stone
