// A sum of doubles without any rounding. The readable twin is spex/plan/sums.py.
//
// Two doubles hold about 106 bits of it, which is enough for most data. What they cannot hold goes
// into a fixed-point number that spans the whole range of doubles.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <memory>

namespace spex {

// What rounding took from `sum`, which is `left + right` (Knuth's TwoSum). It is NaN or infinite if
// anything was not finite on the way.
inline double rounding_error(double left, double right, double sum) {
  const double right_share = sum - left;
  return (left - (sum - right_share)) + (right - right_share);
}

// A whole number of units of 2^-1074, in digits of base 2^32 that have room for carries.
struct FixedPoint {
  static constexpr int kDigits = 67, kDigitBits = 32, kUnitExponent = -1074;

  void add(double finite);
  void add(const FixedPoint& other);
  // The nearest double. The divisor is positive.
  double divided_by(uint64_t divisor) &&;

  std::array<int64_t, kDigits> digits{};

 private:
  void note_addition(int low, int high, uint32_t count);
  void carry();

  int low_ = kDigits, high_ = 0;  // All other digits are 0. The highest one has the sign.
  uint32_t additions_ = 0;        // since the last carry
};

class ExactSum {
 public:
  ExactSum() = default;
  ExactSum(const ExactSum& other) { add(other); }
  ExactSum(ExactSum&&) = default;
  ExactSum& operator=(ExactSum&&) = default;

  void add(double term) {
    const double high = high_ + term, error = rounding_error(high_, term, high), low = low_ + error;
    if (rounding_error(low_, error, low) != 0) [[unlikely]] {
      return add_slowly(term);
    }
    high_ = high;
    low_ = low;
  }
  void add(const ExactSum& other);

  // `rounded` and `mean` round only once. A sum of zeros is +0.
  double rounded() const { return rest_ ? mean(1) : special_ != 0 ? special_ : high_ + low_; }
  double mean(uint64_t count) const;

  // The finite terms are summed apart from the special ones, which are infinite or NaN.
  FixedPoint finite_part() const;
  double special_part() const { return special_; }
  size_t extra_bytes() const { return rest_ ? sizeof *rest_ : 0; }

 private:
  void add_slowly(double term);
  FixedPoint& rest();

  double high_ = 0, low_ = 0, special_ = 0;
  std::unique_ptr<FixedPoint> rest_;
};

}  // namespace spex
