// Numbers the distinct texts of a column, such as node ids, in order of first appearance.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "buffer.h"

namespace stone::cpu {

// A hash table that looks up a batch at a time, so that the batch's cache misses overlap. With a
// million ids that is several times as fast as Arrow's dictionary encoding.
class DistinctTexts {
 public:
  DistinctTexts() { resize(1024); }

  // Text i is bytes[offsets[i]] to bytes[offsets[i + 1]]. Writes its number to codes[i].
  void add(const int32_t* offsets, const char* bytes, int64_t count, int32_t* codes);

  int32_t size() const { return size_; }
  int64_t num_bytes() const { return num_bytes_; }

  // Writes the distinct texts in the same form: size() + 1 offsets, and num_bytes() bytes.
  void copy_to(int64_t* offsets, char* bytes) const;

 private:
  int32_t find_or_insert(std::string_view text, uint64_t hash);
  std::string_view text_at(uint64_t entry) const;
  void resize(int64_t num_slots);

  Buffer<uint64_t> slots_;            // 0, or 24 bits of a hash and an entry's position
  std::vector<uint32_t> entries_{0};  // for each text its number, its length and its padded bytes
  int32_t size_ = 0;
  int64_t num_bytes_ = 0;
};

}  // namespace stone::cpu
