// Reads a value from the front of a text. After a mistake it never counts as done.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spex {

class ValueCursor {
 public:
  explicit ValueCursor(std::string_view text) : rest_(text) {}
  static bool is_digit(char c) { return c >= '0' && c <= '9'; }
  static char lower(char c) { return c >= 'A' && c <= 'Z' ? c | 32 : c; }
  static bool is_word(std::string_view text, std::string_view lower_case) {
    return std::ranges::equal(text, lower_case, {}, lower);
  }

  bool is_sound() const { return is_sound_; }
  bool is_done() const { return is_sound_ && rest_.empty(); }
  bool is_at_digit() const { return !rest_.empty() && is_digit(rest_[0]); }
  std::string_view rest() const { return rest_; }
  void require(bool condition) { is_sound_ &= condition; }

  // A letter is given in lower case, and stands for both cases.
  bool skip(char c) {
    if (rest_.empty() || lower(rest_[0]) != c) return false;
    rest_.remove_prefix(1);
    return true;
  }
  bool skip_word(std::string_view word) {
    if (!is_word(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  bool skip_space() {
    const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; };
    return !take_while(is_space).empty();
  }
  int sign() { return skip('-') ? -1 : skip('+') ? 1 : 0; }
  std::string_view digits(size_t most = SIZE_MAX) { return take_while(is_digit, most); }
  std::string_view letters() {
    return take_while([](char c) { return lower(c) >= 'a' && lower(c) <= 'z'; });
  }
  int64_t number(size_t fewest, size_t most, int64_t highest = INT64_MAX) {
    const std::string_view found = digits(most);
    int64_t value = 0;
    for (const char c : found) value = 10 * value + (c - '0');
    require(found.size() >= fewest && value <= highest);
    return value;
  }
  // The digits after a point, cut or padded to so many places.
  int64_t fraction(size_t places) {
    const std::string_view found = digits();
    require(!found.empty());
    int64_t value = 0;
    for (size_t at = 0; at < places; ++at)
      value = 10 * value + (at < found.size() ? found[at] - '0' : 0);
    return value;
  }

 private:
  template <class Test>
  std::string_view take_while(Test test, size_t most = SIZE_MAX) {
    size_t size = 0;
    while (size < std::min(most, rest_.size()) && test(rest_[size])) ++size;
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::string_view rest_;
  bool is_sound_ = true;
};

}  // namespace spex
