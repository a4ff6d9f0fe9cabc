#include "futures/exact_sum.hpp"

#include <algorithm>
#include <bit>

namespace spex {

namespace {

constexpr int kFractionBits = 52;
constexpr uint64_t kDigitMask = 0xFFFFFFFF;

int bit_width(__uint128_t bits) {
  return bits >> 64 ? 64 + std::bit_width(uint64_t(bits >> 64)) : std::bit_width(uint64_t(bits));
}

// The double nearest to `bits` times 2^exponent, or to a little more. `bits` must reach below the
// last bit of that double.
double nearest(__uint128_t bits, int exponent, bool is_a_little_more) {
  const int dropped =
      std::max(bit_width(bits) - kFractionBits - 1, FixedPoint::kUnitExponent - exponent);
  const uint64_t kept = bits >> dropped;
  const __uint128_t half = __uint128_t(1) << (dropped - 1), rest = bits & (2 * half - 1);
  const bool rounds_up = rest > half || (rest == half && (is_a_little_more || kept % 2));
  return std::ldexp(double(kept + rounds_up), exponent + dropped);
}

}  // namespace

void FixedPoint::add(double finite) {
  if (finite == 0) return;
  const uint64_t bits = std::bit_cast<uint64_t>(std::fabs(finite));
  const int shift = std::max(int(bits >> kFractionBits), 1) - 1, first = shift / kDigitBits;
  __uint128_t units = __uint128_t(bits - (uint64_t(shift) << kFractionBits)) << shift % kDigitBits;
  for (int place = first; place < first + 3; ++place, units >>= kDigitBits) {
    const int64_t digit = units & kDigitMask;
    digits[place] += finite < 0 ? -digit : digit;
  }
  note_addition(first, first + 3, 1);
}

void FixedPoint::add(const FixedPoint& other) {
  for (int place = other.low_; place <= other.high_; ++place) digits[place] += other.digits[place];
  note_addition(other.low_, other.high_, other.additions_ + 1);
}

void FixedPoint::note_addition(int low, int high, uint32_t count) {
  low_ = std::min(low_, low);
  high_ = std::max(high_, high);
  if ((additions_ += count) > 1 << 28) carry();
}

void FixedPoint::carry() {
  for (int place = low_; place < high_; ++place) {
    digits[place + 1] += digits[place] >> kDigitBits;
    digits[place] &= kDigitMask;
  }
  additions_ = 0;
}

double FixedPoint::divided_by(uint64_t divisor) && {
  carry();
  const bool is_negative = digits[high_] < 0;
  if (is_negative) {
    for (int place = low_; place <= high_; ++place) digits[place] = -digits[place];
    carry();
  }
  // Long division, until there are bits enough to round, or a digit of them below the unit.
  __uint128_t quotient = 0, remainder = 0;
  int place = high_ + 1;
  while (place >= 0 && !(quotient >> 64)) {
    remainder = (remainder << kDigitBits) + (--place < 0 ? 0 : digits[place]);
    quotient = (quotient << kDigitBits) + remainder / divisor;
    remainder %= divisor;
  }
  bool is_inexact = remainder != 0;
  for (int lower = low_; lower < place; ++lower) is_inexact |= digits[lower] != 0;
  const double size = nearest(quotient, kUnitExponent + kDigitBits * place, is_inexact);
  return is_negative ? -size : size;
}

void ExactSum::add_slowly(double term) {
  if (std::isfinite(term)) return rest().add(term);
  special_ += term;
}

void ExactSum::add(const ExactSum& other) {
  add(other.high_);
  add(other.low_);
  special_ += other.special_;
  if (other.rest_) rest().add(*other.rest_);
}

FixedPoint& ExactSum::rest() {
  if (!rest_) rest_ = std::make_unique<FixedPoint>();
  return *rest_;
}

FixedPoint ExactSum::finite_part() const {
  FixedPoint all = rest_ ? *rest_ : FixedPoint();
  all.add(high_);
  all.add(low_);
  return all;
}

double ExactSum::mean(uint64_t count) const {
  if (special_ != 0) return special_;
  if (count == 0 || (!rest_ && low_ == 0)) return high_ / count;
  return finite_part().divided_by(count);
}

}  // namespace spex
