#include "tables/values.hpp"

#include <charconv>
#include <chrono>

#include "transducers/functions.hpp"

namespace spex {

namespace {

void append_digits(Buffer& out, int number, int count) {
  char* const digits = out.extend(count);
  for (; count-- > 0; number /= 10) digits[count] = '0' + number % 10;
}

}  // namespace

bool is_decimal(std::string_view text) {
  ValueCursor cursor(text);
  const size_t whole = cursor.digits().size();
  cursor.require(whole + (cursor.skip('.') ? cursor.digits().size() : 0) > 0);
  if (cursor.skip('e')) {
    cursor.sign();
    cursor.require(!cursor.digits().empty());
  }
  return cursor.is_done();
}

std::optional<int64_t> to_int(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && ValueCursor::is_digit(text[1])) text.remove_prefix(1);
  int64_t number;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<double> to_float(std::string_view text) {
  if (const double number = parse_number(text, false); !std::isnan(number)) return number;
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  if (ValueCursor::is_word(text, "inf") || ValueCursor::is_word(text, "infinity"))
    return is_negative ? -INFINITY : INFINITY;
  return ValueCursor::is_word(text, "nan") ? std::optional<double>(NAN) : std::nullopt;
}

std::optional<bool> to_bool(std::string_view text) {
  if (text == "1" || ValueCursor::is_word(text, "true")) return true;
  return text == "0" || ValueCursor::is_word(text, "false") ? std::optional(false) : std::nullopt;
}

Moment::Moment(int64_t microseconds) {
  using namespace std::chrono;
  const sys_time<std::chrono::microseconds> time{std::chrono::microseconds(microseconds)};
  const year_month_day date(floor<days>(time));
  const hh_mm_ss clock(time - floor<days>(time));
  year = int(date.year());
  month = unsigned(date.month());
  day = unsigned(date.day());
  hour = clock.hours().count();
  minute = clock.minutes().count();
  second = clock.seconds().count();
  microsecond = clock.subseconds().count();
}

void append_int(Buffer& out, int64_t number) {
  char digits[24];
  out.append(std::string_view(digits, std::to_chars(digits, std::end(digits), number).ptr));
}

void append_float(Buffer& out, double number) {
  if (std::isnan(number)) return out.append("nan");
  const bool is_fixed = number == 0 || (std::fabs(number) >= 1e-4 && std::fabs(number) < 1e16);
  const auto format = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
  char digits[40];
  const std::string_view text(digits, std::to_chars(digits, std::end(digits), number, format).ptr);
  out.append(text);
  if (is_fixed && text.find('.') == text.npos) out.append(".0");
}

void append_date(Buffer& out, const Moment& moment) {
  append_digits(out, moment.year, 4);
  for (const int part : {moment.month, moment.day}) {
    out.append('-');
    append_digits(out, part, 2);
  }
}

void append_timestamp(Buffer& out, const Moment& moment) {
  append_date(out, moment);
  char separator = 'T';
  for (const int part : {moment.hour, moment.minute, moment.second}) {
    out.append(std::exchange(separator, ':'));
    append_digits(out, part, 2);
  }
  if (moment.microsecond) {
    out.append('.');
    append_digits(out, moment.microsecond, 6);
  }
  out.append('Z');
}

}  // namespace spex
