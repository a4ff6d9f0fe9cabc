#include "transducers/numbers.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <initializer_list>
#include <optional>

#include "futures/folds.hpp"

namespace spex {

namespace {

constexpr size_t kLongestLookalike = 40, kShortestDate = 10;
constexpr std::string_view kEuro = "\xE2\x82\xAC", kPound = "\xC2\xA3", kHardSpace = "\xC2\xA0",
                           kThinSpace = "\xE2\x80\xAF";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool skip_one_of(std::string_view& text, std::initializer_list<std::string_view> choices) {
  for (const std::string_view each : choices) {
    if (!text.starts_with(each)) continue;
    text.remove_prefix(each.size());
    return true;
  }
  return false;
}

size_t skip_digits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  text.remove_prefix(count);
  return count;
}

bool looks_like_number(std::string_view text) {
  skip_one_of(text, {"-", "+"});
  if (skip_one_of(text, {"$", kEuro, kPound})) skip_one_of(text, {" ", kHardSpace, kThinSpace});
  if (!skip_digits(text)) return false;
  for (std::string_view rest = text;
       skip_one_of(rest, {",", ".", "'", " ", kHardSpace, kThinSpace}) && skip_digits(rest) == 3;) {
    text = rest;
  }
  if (skip_one_of(text, {",", "."}) && !skip_digits(text)) return false;
  if (text.empty()) return true;
  skip_one_of(text, {" ", kHardSpace, kThinSpace});
  return skip_one_of(text, {"%", "$", kEuro, kPound}) && text.empty();
}

bool looks_like_date(std::string_view text) {
  return skip_digits(text) == 4 && skip_one_of(text, {"-"}) && skip_digits(text) == 2 &&
         skip_one_of(text, {"-"}) && skip_digits(text) == 2 &&
         text.find_first_not_of("0123456789-+:.TZ ") == text.npos;
}

bool is_whole(std::string_view text) {
  skip_one_of(text, {"-", "+"});
  return skip_digits(text) && text.empty();
}

// `order(entry)` is negative, zero or positive as the value is less, the same or greater.
template <class Order>
double rank_in(std::string_view table, Order order) {
  size_t low = 0;
  for (size_t high = table.size() + 1; low < high;) {
    size_t start = (low + high - 1) / 2;
    const size_t end = std::min(table.find('\0', start), table.size());
    while (start > low && table[start - 1]) --start;
    const int found = order(table.substr(start, end - start));
    if (found == 0) return 2.0 * start + 1;
    found < 0 ? high = start : low = end + 1;
  }
  return 2.0 * low;
}

std::optional<int> take_digits(std::string_view& text, size_t count) {
  if (text.size() < count) return std::nullopt;
  int number = 0;
  for (const char digit : text.substr(0, count)) {
    if (!is_digit(digit)) return std::nullopt;
    number = 10 * number + (digit - '0');
  }
  text.remove_prefix(count);
  return number;
}

// Two digits after one of the separators. Without those, the text stays as it is.
std::optional<int> take_field(std::string_view& text,
                              std::initializer_list<std::string_view> separators) {
  std::string_view rest = text;
  const std::optional<int> field =
      skip_one_of(rest, separators) ? take_digits(rest, 2) : std::nullopt;
  if (field) text = rest;
  return field;
}

struct Instant {
  int year;  // as it is written
  int64_t seconds;
  std::string_view fraction;
};

std::optional<Instant> parse_date(std::string_view text) {
  text = without_outer_space(text);
  const int year = take_digits(text, 4).value_or(0);
  const unsigned month = take_field(text, {"-"}).value_or(0);
  const unsigned day = take_field(text, {"-"}).value_or(0);
  const auto date = std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day);
  if (!year || !date.ok()) return std::nullopt;
  constexpr int64_t kDaysBefore1970 = 719'173;  // so many that no zone makes the sum negative
  const int64_t days = std::chrono::sys_days(date).time_since_epoch().count() + kDaysBefore1970;
  Instant instant{year, days * 86'400, {}};
  if (const std::optional<int> hour = take_field(text, {"T", " "})) {
    const std::optional<int> minute = take_field(text, {":"});
    if (!minute) return std::nullopt;
    const std::optional<int> second = take_field(text, {":"});
    instant.seconds += (*hour * 60 + *minute) * 60 + second.value_or(0);
    if (second && skip_one_of(text, {"."})) {
      instant.fraction = text;
      instant.fraction = instant.fraction.substr(0, skip_digits(text));
      if (instant.fraction.empty()) return std::nullopt;
    }
  }
  skip_one_of(text, {" "});
  const int sign = text.starts_with('-') ? -1 : 1;
  if (const std::optional<int> hour = take_field(text, {"-", "+"})) {
    instant.seconds -= sign * (*hour * 60 + take_field(text, {":", ""}).value_or(0)) * 60;
  } else {
    skip_one_of(text, {"Z"});
  }
  return text.empty() ? std::optional(instant) : std::nullopt;
}

bool is_long(double number) { return std::abs(number) >= kWholeDoubles && std::isfinite(number); }

std::string padded(int64_t number, size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - digits.size(), '0') + digits;
}

std::string_view without_last_zeros(std::string_view digits) {
  return digits.substr(0, digits.find_last_not_of('0') + 1);
}

// Of a number that `is_long`: its power of ten and its digits, both reversed if it is negative.
std::string long_number_key(std::string_view text) {
  text = without_outer_space(text);
  const bool is_negative = text.starts_with('-');
  const size_t exponent_at = std::min(text.find_first_of("eE"), text.size());
  std::string digits(text.substr(0, exponent_at));
  const int64_t point = std::min(digits.find('.'), digits.size());
  const int64_t first = digits.find_first_of("123456789");
  int64_t power = point - first - (first < point);
  if (exponent_at < text.size()) power += std::stoll(std::string(text.substr(exponent_at + 1)));
  std::erase(digits.erase(0, first), '.');
  std::string key = padded(power, 3).append(without_last_zeros(digits));
  if (!is_negative) return "n+" + key;
  for (char& digit : key) digit = char('0' + '9' - digit);
  return "n!" + key + '~';
}

}  // namespace

void note_if_misleading(Runtime& runtime, std::string_view text, double number) {
  text = without_outer_space(text);
  if (text.size() > kLongestLookalike || !runtime.lookalike.empty()) return;
  if (std::isnan(number) ? looks_like_number(text) || looks_like_date(text) : is_whole(text)) {
    runtime.lookalike = text;
  }
}

bool may_be_numeric(std::string_view text) {
  constexpr std::string_view kOthers = ".-+eEINF:TZ,'%$\xC2\xA0\xA3\xE2\x80\xAF\x82\xAC";
  return std::ranges::all_of(text, [&](char c) {
    return is_digit(c) || is_xpath_space(c) || kOthers.find(c) != kOthers.npos;
  });
}

double text_rank(std::string_view text, std::string_view table) {
  return rank_in(table, [&](std::string_view entry) { return text.compare(entry); });
}

Value number_rank(Runtime& runtime, std::string_view text, std::string_view table) {
  if (!text.empty() && text[0] != '0' && std::ranges::all_of(text, is_digit)) {
    return Value(rank_in(table, [&](std::string_view entry) {
      if (entry[0] == '-' || text.size() > entry.size()) return 1;
      return text.size() < entry.size() ? -1 : text.compare(entry);
    }));
  }
  const double number = parse_number(text, false);
  if (std::isnan(number)) {
    note_if_misleading(runtime, text, number);
    return Value(number);
  }
  return Value(rank_in(table, [&](std::string_view entry) {
    const double other = parse_number(entry, false);
    if (number != other) return number < other ? -1 : 1;
    return long_number_key(text).compare(long_number_key(entry));
  }));
}

Value year_rank(Runtime& runtime, std::string_view text, std::string_view) {
  const std::optional<Instant> date = text.size() < kShortestDate ? std::nullopt : parse_date(text);
  return Value(date ? date->year + 0.5 : read_number(runtime, text, false));
}

Value rough_number(Runtime& runtime, std::string_view text, std::string_view raised) {
  const double number = parse_number(text, false);
  if (std::isnan(number) && !parse_date(text)) note_if_misleading(runtime, text, number);
  return Value(!raised.empty() && is_long(number) ? std::nextafter(number, HUGE_VAL) : number);
}

Value fine_key(Runtime& runtime, std::string_view text, std::string_view) {
  const double number = parse_number(text, false);
  if (is_long(number)) return runtime.string(long_number_key(text));
  const std::optional<Instant> date = std::isnan(number) ? parse_date(text) : std::nullopt;
  if (!date) return Value(double(NAN));
  std::string key = padded(date->seconds, 13).append(without_last_zeros(date->fraction));
  key[0] = 'd';
  return runtime.string(key);
}

NumericReading find_numeric_reading(std::string_view name) {
  if (name == "number-rank") return number_rank;
  if (name == "year-rank") return year_rank;
  if (name == "rough-number") return rough_number;
  return name == "fine-key" ? fine_key : nullptr;
}

double key_order(const Value& left, const Value& right) {
  double least = NAN;
  if (!left.is_string() || !right.is_string()) return least;
  const KeyHalves ones = halves(left.string()), others = halves(right.string());
  for (const int half : {0, 1}) {
    if (ones[half].empty() || others[half].empty()) continue;
    const int order = ones[half].compare(others[half]);
    least = lesser_of(least, (order > 0) - (order < 0));
  }
  return least;
}

}  // namespace spex
