// The vector layer for 64-bit ARM processors.
#include "system.hpp"

#if defined(SPEX_ARM64)

#include <arm_neon.h>

#include <bit>

#include "scan/kernel.hpp"

namespace spex {
namespace {

using Vector = uint8x16_t;
constexpr size_t kVectorBytes = 16;

inline Vector load(const char* bytes) { return vld1q_u8(reinterpret_cast<const uint8_t*>(bytes)); }
inline void store(char* bytes, Vector a) { vst1q_u8(reinterpret_cast<uint8_t*>(bytes), a); }
inline Vector splat(uint8_t byte) { return vdupq_n_u8(byte); }
inline Vector equal(Vector a, Vector b) { return vceqq_u8(a, b); }
inline Vector subtract(Vector a, Vector b) { return vsubq_u8(a, b); }
inline Vector subtract_or_zero(Vector a, Vector b) { return vqsubq_u8(a, b); }
inline Vector high_nibbles(Vector a) { return vshrq_n_u8(a, 4); }
inline Vector look_up(const uint8_t* table, Vector bytes) {
  return vqtbl1q_u8(vld1q_u8(table), bytes & splat(0x8F));
}
inline size_t sum(Vector a) { return vaddlvq_u8(a); }
inline bool any(Vector a) { return vmaxvq_u8(a) != 0; }
inline bool any_high_bit(Vector a) { return vmaxvq_u8(a) >= 0x80; }
// Each byte keeps the bit of its place, and three rounds of pairwise sums gather eight of them.
inline uint64_t bits(const Vector* masks) {
  const Vector places = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
  const Vector fours = vpaddq_u8(vpaddq_u8(masks[0] & places, masks[1] & places),
                                 vpaddq_u8(masks[2] & places, masks[3] & places));
  return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
}
inline size_t count_bits(uint64_t word) { return std::popcount(word); }
inline size_t lowest_bit(uint64_t word) { return std::countr_zero(word); }

}  // namespace
}  // namespace spex

#include "scan/kernels/generic.hpp"

constinit const spex::Kernel spex::kNeonKernel = kernel_called("neon");

#endif
