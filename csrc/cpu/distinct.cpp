#include "cpu/distinct.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <stdexcept>

namespace stone::cpu {
namespace {

constexpr int kBatch = 64;
constexpr int64_t kManySlots = 1 << 22;  // from here on, memory matters more than rehashing
constexpr uint64_t kPosition = (uint64_t{1} << 40) - 1;

uint64_t hash_of(std::string_view text) { return std::hash<std::string_view>{}(text); }
uint64_t entry_words(uint64_t length) { return 2 + (length + 3) / 4; }

}  // namespace

void DistinctTexts::add(const int32_t* offsets, const char* bytes, int64_t count, int32_t* codes) {
  std::string_view texts[kBatch];
  uint64_t hashes[kBatch];
  for (int64_t first = 0; first < count; first += kBatch) {
    const int batch = static_cast<int>(std::min<int64_t>(kBatch, count - first));
    if (2 * (int64_t{size_} + batch) > slots_.size()) {
      resize((slots_.size() < kManySlots ? 4 : 2) * slots_.size());
    }
    const uint64_t mask = slots_.size() - 1;
    for (int i = 0; i < batch; ++i) {
      const int32_t* const span = offsets + first + i;
      texts[i] = {bytes + span[0], static_cast<size_t>(span[1] - span[0])};
      hashes[i] = hash_of(texts[i]);
      __builtin_prefetch(&slots_[hashes[i] & mask]);
    }
    for (int i = 0; i < batch; ++i) {
      uint64_t at = hashes[i] & mask;
      while (slots_[at] && (slots_[at] ^ hashes[i]) > kPosition) at = (at + 1) & mask;
      const uint64_t entry = slots_[at] & kPosition, last = entries_.size() - 1;
      __builtin_prefetch(&entries_[entry]);
      __builtin_prefetch(&entries_[std::min(entry + entry_words(texts[i].size()) - 1, last)]);
    }
    for (int i = 0; i < batch; ++i) codes[first + i] = find_or_insert(texts[i], hashes[i]);
  }
}

void DistinctTexts::copy_to(int64_t* offsets, char* bytes) const {
  *offsets = 0;
  for (uint64_t entry = 1; entry < entries_.size(); entry += entry_words(entries_[entry + 1])) {
    const std::string_view text = text_at(entry);
    std::copy(text.begin(), text.end(), bytes + *offsets);
    offsets[1] = *offsets + static_cast<int64_t>(text.size());
    ++offsets;
  }
}

int32_t DistinctTexts::find_or_insert(std::string_view text, uint64_t hash) {
  const uint64_t mask = slots_.size() - 1;
  uint64_t at = hash & mask;
  for (; slots_[at]; at = (at + 1) & mask) {
    const uint64_t entry = slots_[at] & kPosition;
    if ((slots_[at] ^ hash) <= kPosition && text_at(entry) == text) return entries_[entry];
  }
  if (size_ == std::numeric_limits<int32_t>::max()) {
    throw std::invalid_argument("there are over 2**31 different ids: use a part of the graph");
  }
  const uint64_t entry = entries_.size();
  entries_.resize(entry + entry_words(text.size()));
  entries_[entry] = size_;
  entries_[entry + 1] = static_cast<uint32_t>(text.size());
  std::copy(text.begin(), text.end(), reinterpret_cast<char*>(entries_.data() + entry + 2));
  slots_[at] = (hash & ~kPosition) | entry;
  num_bytes_ += static_cast<int64_t>(text.size());
  return size_++;
}

std::string_view DistinctTexts::text_at(uint64_t entry) const {
  return {reinterpret_cast<const char*>(entries_.data() + entry + 2), entries_[entry + 1]};
}

void DistinctTexts::resize(int64_t num_slots) {
  slots_ = Buffer<uint64_t>(num_slots);
  std::fill(slots_.begin(), slots_.end(), 0);
  const uint64_t mask = num_slots - 1;
  for (uint64_t entry = 1; entry < entries_.size(); entry += entry_words(entries_[entry + 1])) {
    const uint64_t hash = hash_of(text_at(entry));
    uint64_t at = hash & mask;
    while (slots_[at]) at = (at + 1) & mask;
    slots_[at] = (hash & ~kPosition) | entry;
  }
}

}  // namespace stone::cpu
