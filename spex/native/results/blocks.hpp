// Sixteen bytes at a time, in the compiler's own vectors, which every supported CPU has.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "system.hpp"

namespace spex {

constexpr size_t kBlockSize = 16;
using Block = Simd<char>;

inline Block load_block(const char* at) {
  Block block;
  std::memcpy(&block, at, kBlockSize);
  return block;
}

// A block that has each of fewer than 16 bytes at least once, in no useful order, and else letters.
inline Block load_short_block(const char* at, size_t size) {
  uint64_t halves[2] = {0x6161616161616161, 0x6161616161616161};
  if (size >= 8) {
    std::memcpy(&halves[0], at, 8);
    std::memcpy(&halves[1], at + size - 8, 8);
  } else if (size >= 4) {
    uint32_t first, last;
    std::memcpy(&first, at, 4);
    std::memcpy(&last, at + size - 4, 4);
    halves[0] = uint64_t(first) << 32 | last;
  } else if (size > 0) {
    halves[0] =
        halves[0] << 24 | uint8_t(at[0]) << 16 | uint8_t(at[size / 2]) << 8 | uint8_t(at[size - 1]);
  }
  return std::bit_cast<Block>(Simd<uint64_t>{halves[0], halves[1]});
}

template <class Mask>
bool any_set(Mask mask) {
  uint64_t halves[2];
  std::memcpy(halves, &mask, kBlockSize);
  return halves[0] | halves[1];
}

// One bit for each byte of a comparison's result.
template <class Mask>
uint32_t bits_of(Mask mask) {
  constexpr uint64_t kLowBits = 0x0101010101010101, kGather = 0x0102040810204080;
  uint64_t halves[2];
  std::memcpy(halves, &mask, kBlockSize);
  return (halves[0] & kLowBits) * kGather >> 56 | (halves[1] & kLowBits) * kGather >> 56 << 8;
}

}  // namespace spex
