#include "transducers/numbers.hpp"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

namespace spex {

namespace {

constexpr size_t kLongestLookalike = 40;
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

// The order of two written numbers that round to the same double.
int order_of_neighbours(std::string_view left, std::string_view right) {
  const auto digits_of = [](std::string_view number) {
    std::string digits(number.substr(0, number.find_first_of("eE")));
    std::erase_if(digits, [](char c) { return !is_digit(c); });
    digits.erase(digits.find_last_not_of('0') + 1);
    return digits.erase(0, digits.find_first_not_of('0'));
  };
  const std::string one = digits_of(left), other = digits_of(right);
  const bool straddle_power_of_ten = std::abs(one[0] - other[0]) == 8;
  return straddle_power_of_ten != right.starts_with('-') ? other.compare(one) : one.compare(other);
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

double number_rank(Runtime& runtime, std::string_view text, std::string_view table) {
  if (!text.empty() && text[0] != '0' && std::ranges::all_of(text, is_digit)) {
    return rank_in(table, [&](std::string_view entry) {
      if (entry[0] == '-' || text.size() > entry.size()) return 1;
      return text.size() < entry.size() ? -1 : text.compare(entry);
    });
  }
  const double number = parse_number(text, false);
  if (std::isnan(number)) {
    note_if_misleading(runtime, text, number);
    return number;
  }
  return rank_in(table, [&](std::string_view entry) {
    const double other = parse_number(entry, false);
    return number < other ? -1 : number > other ? 1 : order_of_neighbours(text, entry);
  });
}

}  // namespace spex
