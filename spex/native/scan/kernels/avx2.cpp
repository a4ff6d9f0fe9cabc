// The vector layer for x86-64 processors with AVX2.
#include "system.hpp"

#if defined(SPEX_X86_64)

#include <immintrin.h>

#include "scan/kernel.hpp"

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,bmi,popcnt"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC push_options
#pragma GCC target("avx2,bmi,popcnt")
#endif

namespace spex {
namespace {

using Vector = __m256i;
constexpr size_t kVectorBytes = 32;

#if defined(_MSC_VER) && !defined(__clang__)
inline Vector operator&(Vector a, Vector b) { return _mm256_and_si256(a, b); }
inline Vector operator|(Vector a, Vector b) { return _mm256_or_si256(a, b); }
inline Vector operator^(Vector a, Vector b) { return _mm256_xor_si256(a, b); }
#endif

inline Vector load(const char* bytes) {
  return _mm256_loadu_si256(reinterpret_cast<const Vector*>(bytes));
}
inline void store(char* bytes, Vector a) {
  _mm256_storeu_si256(reinterpret_cast<Vector*>(bytes), a);
}
inline Vector splat(uint8_t byte) { return _mm256_set1_epi8(static_cast<char>(byte)); }
inline Vector equal(Vector a, Vector b) { return _mm256_cmpeq_epi8(a, b); }
inline Vector subtract(Vector a, Vector b) { return _mm256_sub_epi8(a, b); }
inline Vector subtract_or_zero(Vector a, Vector b) { return _mm256_subs_epu8(a, b); }
inline Vector high_nibbles(Vector a) { return _mm256_srli_epi16(a, 4) & splat(15); }
inline Vector look_up(const uint8_t* table, Vector bytes) {
  const __m128i half = _mm_loadu_si128(reinterpret_cast<const __m128i*>(table));
  return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(half), bytes);
}
inline size_t sum(Vector a) {
  uint64_t sums[4];
  store(reinterpret_cast<char*>(sums), _mm256_sad_epu8(a, splat(0)));
  return sums[0] + sums[1] + sums[2] + sums[3];
}
inline bool any(Vector a) { return !_mm256_testz_si256(a, a); }
inline bool any_high_bit(Vector a) { return _mm256_movemask_epi8(a) != 0; }
inline uint64_t bits(const Vector* masks) {
  const uint64_t low = static_cast<uint32_t>(_mm256_movemask_epi8(masks[0]));
  const uint64_t high = static_cast<uint32_t>(_mm256_movemask_epi8(masks[1]));
  return low | high << 32;
}
inline size_t count_bits(uint64_t word) { return _mm_popcnt_u64(word); }
inline size_t lowest_bit(uint64_t word) { return _tzcnt_u64(word); }

}  // namespace
}  // namespace spex

#include "scan/kernels/generic.hpp"

#if defined(__clang__)
#pragma clang attribute pop
#elif defined(__GNUC__)
#pragma GCC pop_options
#endif

constinit const spex::Kernel spex::kAvx2Kernel = kernel_called("avx2");

#endif
