// A counter-based generator: each number is a pure function of a key and a position, so threads,
// shards and devices agree without sharing state.
#pragma once

#include <cstdint>

#include "shared/portable.h"

namespace stone {

// Keeps the samples that one seed keys independent of each other.
enum class Purpose : uint64_t { kWalks, kPairs, kNeighbours, kReturns };

// A key for item `index` under `key`. The mixing is SplitMix64's.
STONE_SHARED uint64_t derive(uint64_t key, uint64_t index) {
  uint64_t x = key + (index + 1) * 0x9e3779b97f4a7c15u;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9u;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebu;
  return x ^ (x >> 31);
}

STONE_SHARED uint64_t root_key(uint64_t seed, Purpose purpose) {
  return derive(derive(0, seed), static_cast<uint64_t>(purpose));
}

// 2^32 random words, readable in any order. Reading needs only 32-bit multiplies, which AVX2 and
// GPUs do natively. The shifts and multipliers are those of Wellons's triple32 hash.
struct Stream {
  uint32_t origin;
  uint32_t salt;

  STONE_SHARED static Stream of(uint64_t key, uint64_t index) {
    const uint64_t bits = derive(key, index);
    return {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
  }

  STONE_SHARED Stream skip(uint32_t words) const { return {origin + words, salt}; }

  STONE_SHARED uint32_t operator[](uint32_t position) const {
    uint32_t x = origin + position;
    x = ((x ^ (x >> 17)) * 0xed5ad4bbu) ^ salt;
    x = (x ^ (x >> 11)) * 0xac4c1b51u;
    x = (x ^ (x >> 15)) * 0x31848babu;
    return x ^ (x >> 14);
  }
};

// Maps a random word to [0, bound). No value's probability is off by more than 2^-32.
STONE_SHARED uint32_t below(uint32_t word, uint32_t bound) {
  return static_cast<uint32_t>((static_cast<uint64_t>(word) * bound) >> 32);
}

}  // namespace stone
