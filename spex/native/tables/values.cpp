#include "tables/values.hpp"

#include <charconv>
#include <chrono>

#include "tables/rfc822.hpp"
#include "transducers/functions.hpp"

namespace spex {

namespace {

// The years 1 to 9999.
constexpr int64_t kFirstMoment = -62135596800 * kMicrosecondsPerSecond;
constexpr int64_t kLastMoment = 253402300800 * kMicrosecondsPerSecond - 1;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, [](char a, char b) { return (a | 32) == b; });
}

// Reads from the front of a text. After a mistake it never counts as done.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}
  bool is_done() const { return is_sound_ && rest_.empty(); }
  bool is_at_digit() const { return !rest_.empty() && is_digit(rest_[0]); }
  void require(bool condition) { is_sound_ &= condition; }

  bool skip(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  int sign() { return skip('-') ? -1 : skip('+') ? 1 : 0; }
  std::string_view digits(size_t most = SIZE_MAX) {
    size_t size = 0;
    while (size < std::min(most, rest_.size()) && is_digit(rest_[size])) ++size;
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }
  int64_t number(size_t fewest, size_t most, int64_t highest = INT64_MAX) {
    const std::string_view found = digits(most);
    int64_t value = 0;
    for (const char c : found) value = 10 * value + (c - '0');
    require(found.size() >= fewest && value <= highest);
    return value;
  }

  int64_t fraction_in_microseconds() {
    const std::string_view found = digits();
    require(!found.empty());
    int64_t value = 0;
    for (size_t at = 0; at < 6; ++at)
      value = 10 * value + (at < found.size() ? found[at] - '0' : 0);
    return value;
  }
  int32_t days() {
    const int year = number(4, 4);
    const bool has_dashes = skip('-');
    const unsigned month = number(2, 2);
    require(skip('-') == has_dashes);
    const auto date = std::chrono::year(year) / std::chrono::month(month) /
                      std::chrono::day(unsigned(number(2, 2)));
    require(year > 0 && date.ok());
    return is_sound_ ? std::chrono::sys_days(date).time_since_epoch().count() : 0;
  }
  int64_t time_of_day() {
    const int64_t hour = number(2, 2);
    skip(':');
    int64_t time = (hour * 60 + number(2, 2, 59)) * 60 * kMicrosecondsPerSecond;
    if (skip(':') || is_at_digit()) {
      time += number(2, 2, 60) * kMicrosecondsPerSecond;
      if (skip('.') || skip(',')) time += fraction_in_microseconds();
    }
    require(hour < 24 || time == kMicrosecondsPerDay);
    return time;
  }
  int64_t zone_in_seconds() {
    const int direction = skip('Z') || skip('z') ? 0 : sign();
    if (!direction) return 0;
    const int64_t hour = number(2, 2, 23);
    return direction * 60 * (hour * 60 + (skip(':') || is_at_digit() ? number(2, 2, 59) : 0));
  }

 private:
  std::string_view rest_;
  bool is_sound_ = true;
};

std::optional<int64_t> from_seconds(std::string_view text) {
  Cursor cursor(text);
  const bool is_negative = cursor.sign() < 0;
  int64_t moment = cursor.number(1, 12) * kMicrosecondsPerSecond;
  if (cursor.skip('.')) moment += cursor.fraction_in_microseconds();
  return cursor.is_done() ? std::optional(is_negative ? -moment : moment) : std::nullopt;
}

std::optional<int64_t> from_calendar(std::string_view text) {
  Cursor cursor(text);
  int64_t moment = cursor.days() * kMicrosecondsPerDay;
  if (cursor.skip('T') || cursor.skip(' ') || cursor.skip('t')) moment += cursor.time_of_day();
  moment -= cursor.zone_in_seconds() * kMicrosecondsPerSecond;
  return cursor.is_done() ? std::optional(moment) : std::nullopt;
}

void append_digits(Buffer& out, int number, int count) {
  char* const digits = out.extend(count);
  for (; count-- > 0; number /= 10) digits[count] = '0' + number % 10;
}

}  // namespace

bool is_decimal(std::string_view text) {
  Cursor cursor(text);
  const size_t whole = cursor.digits().size();
  cursor.require(whole + (cursor.skip('.') ? cursor.digits().size() : 0) > 0);
  if (cursor.skip('e') || cursor.skip('E')) {
    cursor.sign();
    cursor.require(!cursor.digits().empty());
  }
  return cursor.is_done();
}

std::optional<int64_t> to_int(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && is_digit(text[1])) text.remove_prefix(1);
  int64_t number;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<double> to_float(std::string_view text) {
  if (const double number = parse_number(text, false); !std::isnan(number)) return number;
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  if (is_word(text, "inf") || is_word(text, "infinity")) return is_negative ? -INFINITY : INFINITY;
  return is_word(text, "nan") ? std::optional<double>(NAN) : std::nullopt;
}

std::optional<bool> to_bool(std::string_view text) {
  if (text == "1" || is_word(text, "true")) return true;
  return text == "0" || is_word(text, "false") ? std::optional(false) : std::nullopt;
}

std::optional<int32_t> to_days(std::string_view text) {
  Cursor cursor(text);
  const int32_t days = cursor.days();
  cursor.zone_in_seconds();
  if (cursor.is_done()) return days;
  const std::string iso = rfc822_as_iso(text);
  return iso.empty() ? std::nullopt : to_days(std::string_view(iso).substr(0, 10));
}

std::optional<int64_t> to_microseconds(std::string_view text) {
  std::optional<int64_t> moment = from_seconds(text);
  if (!moment) moment = from_calendar(text);
  if (!moment) moment = from_calendar(rfc822_as_iso(text));
  return moment && *moment >= kFirstMoment && *moment <= kLastMoment ? moment : std::nullopt;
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
