// What differs between operating systems, compilers and their libraries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define SPEX_X86_64
#elif defined(__aarch64__)
#define SPEX_ARM64
#endif

#if defined(_MSC_VER) && !defined(__clang__)
#define SPEX_PLAIN_SIMD
#endif
#if defined(SPEX_PLAIN_SIMD)
#include "plain_simd.hpp"
#endif
#if defined(_MSC_VER) && defined(SPEX_X86_64)
#include <intrin.h>
#endif

namespace spex {

// Sixteen bytes of T. Operators work on each element, and a comparison sets all bits of one.
#if defined(SPEX_PLAIN_SIMD)
template <class T>
using Simd = PlainSimd<T>;
#else
template <class T>
struct SimdOf {
  using Type [[gnu::vector_size(16)]] = T;
};
template <class T>
using Simd = typename SimdOf<T>::Type;
#endif

#if defined(SPEX_X86_64)
// Whether the processor has AVX2, BMI and POPCNT.
inline bool has_avx2() {
#if defined(_MSC_VER)
  int basic[4], extended[4];
  __cpuidex(basic, 1, 0);
  __cpuidex(extended, 7, 0);
  constexpr int kPopcntXsaveAvx = 1 << 23 | 1 << 27 | 1 << 28, kBmiAvx2 = 1 << 3 | 1 << 5;
  constexpr int kSavedRegisters = 6;  // The system must keep both halves of a vector.
  return (basic[2] & kPopcntXsaveAvx) == kPopcntXsaveAvx && (extended[1] & kBmiAvx2) == kBmiAvx2 &&
         (_xgetbv(0) & kSavedRegisters) == kSavedRegisters;
#else
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("popcnt");
#endif
}
#endif

// The nearest double, in any locale. `text` starts with digits or a point, has a digit before any
// exponent, and is refused unless it is one number to its end.
std::optional<double> parse_double(std::string_view text);

// As `text.find(part)`, but in linear time on any text.
size_t find_in_linear_time(std::string_view text, std::string_view part);

class SpillError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A file in TMPDIR or the system's folder. Nobody else can open it, and it goes however the process
// ends. Each member throws SpillError.
class TemporaryFile {
 public:
  TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  ~TemporaryFile();

  // `write` and `read` return how many bytes they have moved, which is at least one.
  size_t write(std::string_view bytes, uint64_t offset);
  size_t read(char* bytes, size_t size, uint64_t offset);

 private:
  [[noreturn]] void fail(const char* action, std::error_code error) const;

  intptr_t handle_;
  std::string folder_;
};

}  // namespace spex
