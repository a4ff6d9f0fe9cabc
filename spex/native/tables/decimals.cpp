#include "tables/decimals.hpp"

#include "tables/cursor.hpp"

namespace spex {

namespace {

void multiply_and_add(Decimal& number, uint32_t factor, uint64_t carry) {
  for (uint32_t& part : number.parts) {
    carry += uint64_t(part) * factor;
    part = uint32_t(carry);
    carry >>= 32;
  }
}

void negate(Decimal& number) {
  for (uint32_t& part : number.parts) part = ~part;
  multiply_and_add(number, 1, 1);
}

char take_last_digit(Decimal& number) {
  uint64_t rest = 0;
  for (size_t index = number.parts.size(); index-- > 0; rest %= 10) {
    rest = rest << 32 | number.parts[index];
    number.parts[index] = uint32_t(rest / 10);
  }
  return char('0' + rest);
}

}  // namespace

std::optional<Decimal> to_decimal(std::string_view text, int precision, int scale) {
  ValueCursor cursor(text);
  const bool is_negative = cursor.sign() < 0;
  const std::string_view whole = cursor.digits();
  const std::string_view fraction = cursor.skip('.') ? cursor.digits() : std::string_view();
  int64_t place = whole.size() + scale;  // how many digits of the result are still to come
  if (cursor.skip('e')) {
    const int direction = cursor.sign() < 0 ? -1 : 1;
    place += direction * cursor.number(1, 4);
  }
  if (!cursor.is_done() || (whole.empty() && fraction.empty())) return std::nullopt;
  Decimal number{};
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (digit != '0' && (place > precision || place <= 0)) return std::nullopt;
      if (place-- > 0) multiply_and_add(number, 10, digit - '0');
    }
  }
  for (place = std::min<int64_t>(place, precision); place > 0; --place) {
    multiply_and_add(number, 10, 0);
  }
  if (is_negative) negate(number);
  return number;
}

void append_decimal(Buffer& out, Decimal number, int scale) {
  if (number.parts.back() >> 31) {
    out.append('-');
    negate(number);
  }
  char text[48];
  char* start = std::end(text);
  for (int count = 0; count <= scale || number.parts != Decimal{}.parts; ++count) {
    if (count && count == scale) *--start = '.';
    *--start = take_last_digit(number);
  }
  out.append(std::string_view(start, std::end(text)));
}

}  // namespace spex
