// The vector layer for any processor: the compiler's generic vectors, and plain loops.
#include <bit>
#include <cstring>

#include "scan/kernel.hpp"
#include "system.hpp"

namespace spex {
namespace {

constexpr size_t kVectorBytes = 16;
using Vector = Simd<uint8_t>;
using Words = Simd<uint64_t>;

inline Vector load(const char* bytes) {
  Vector vector;
  std::memcpy(&vector, bytes, sizeof vector);
  return vector;
}
inline void store(char* bytes, Vector a) { std::memcpy(bytes, &a, sizeof a); }
inline Vector splat(uint8_t byte) { return Vector{} + byte; }
inline Vector equal(Vector a, Vector b) { return std::bit_cast<Vector>(a == b); }
inline Vector subtract(Vector a, Vector b) { return a - b; }
inline Vector subtract_or_zero(Vector a, Vector b) {
  return (a - b) & std::bit_cast<Vector>(a > b);
}
inline Vector high_nibbles(Vector a) { return a >> 4; }
inline Vector look_up(const uint8_t* table, Vector bytes) {
  Vector found{};
  for (uint8_t i = 0; i < 16; ++i) found |= equal(bytes & 0x8F, splat(i)) & table[i];
  return found;
}
inline size_t sum(Vector a) {
  size_t total = 0;
  for (size_t i = 0; i < kVectorBytes; ++i) total += a[i];
  return total;
}
inline bool any(Vector a) {
  const auto words = std::bit_cast<Words>(a);
  return (words[0] | words[1]) != 0;
}
inline bool any_high_bit(Vector a) { return any(a & 0x80); }
// Each byte keeps the bit of its place, and the product sums eight bytes into the highest one.
inline uint64_t bits(const Vector* masks) {
  uint64_t all = 0;
  for (size_t i = 0; i < 8; ++i) {
    const uint64_t places = std::bit_cast<Words>(masks[i / 2])[i % 2] & 0x8040201008040201;
    all |= (places * 0x0101010101010101) >> 56 << (8 * i);
  }
  return all;
}
inline size_t count_bits(uint64_t word) { return std::popcount(word); }
inline size_t lowest_bit(uint64_t word) { return std::countr_zero(word | uint64_t{1} << 63); }

}  // namespace
}  // namespace spex

#include "scan/kernels/generic.hpp"

constinit const spex::Kernel spex::kPortableKernel = kernel_called("portable");
