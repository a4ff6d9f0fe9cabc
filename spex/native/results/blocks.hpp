// Sixteen bytes at a time, in the compiler's own vectors, which every supported CPU has.
#pragma once

#include <cstdint>
#include <cstring>

namespace spex {

constexpr size_t kBlockSize = 16;
using Block = char __attribute__((vector_size(kBlockSize)));

inline Block load_block(const char* at) {
  Block block;
  std::memcpy(&block, at, kBlockSize);
  return block;
}

template <class Mask>
bool any_set(Mask mask) {
  uint64_t halves[2];
  std::memcpy(halves, &mask, kBlockSize);
  return halves[0] | halves[1];
}

}  // namespace spex
