// The vectors of GCC and Clang as plain loops, for MSVC, which has none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spex {

template <class T>
struct PlainSimd {
  static constexpr size_t kCount = 16 / sizeof(T);
  T elements[kCount];

  T operator[](size_t index) const { return elements[index]; }

  // An operand is a vector, or a number that stands in every element.
  template <class Operand>
  static T element(const Operand& operand, size_t index) {
    if constexpr (std::is_integral_v<Operand>) {
      return T(operand);
    } else {
      return T(operand.elements[index]);
    }
  }

#define SPEX_ELEMENTWISE(op, sign)                                            \
  template <class Operand>                                                    \
  PlainSimd operator op(const Operand& other) const {                         \
    PlainSimd result;                                                         \
    for (size_t i = 0; i < kCount; ++i) {                                     \
      result.elements[i] = T(sign int64_t(elements[i] op element(other, i))); \
    }                                                                         \
    return result;                                                            \
  }
#define SPEX_ARITHMETIC(op)                           \
  SPEX_ELEMENTWISE(op, +)                             \
  template <class Operand>                            \
  PlainSimd& operator op## = (const Operand& other) { \
    return *this = *this op other;                    \
  }
  SPEX_ARITHMETIC(+)
  SPEX_ARITHMETIC(-)
  SPEX_ARITHMETIC(&)
  SPEX_ARITHMETIC(|)
  SPEX_ARITHMETIC(^)
  SPEX_ARITHMETIC(>>)
  SPEX_ELEMENTWISE(==, -)
  SPEX_ELEMENTWISE(!=, -)
  SPEX_ELEMENTWISE(<, -)
  SPEX_ELEMENTWISE(>, -)
#undef SPEX_ARITHMETIC
#undef SPEX_ELEMENTWISE
};

}  // namespace spex
