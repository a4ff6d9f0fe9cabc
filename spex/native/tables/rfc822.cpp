#include "tables/rfc822.hpp"

#include <algorithm>
#include <utility>

namespace spex {

namespace {

constexpr std::string_view kWeekdays[] = {"Mon,", "Tue,", "Wed,", "Thu,", "Fri,", "Sat,", "Sun,"};
constexpr std::string_view kMonths[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                        "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
constexpr std::pair<std::string_view, std::string_view> kZones[] = {
    {"Z", "Z"},     {"GMT", "Z"},   {"UTC", "Z"},   {"UT", "Z"},    {"EDT", "-04"}, {"EST", "-05"},
    {"CDT", "-05"}, {"CST", "-06"}, {"MDT", "-06"}, {"MST", "-07"}, {"PDT", "-07"}, {"PST", "-08"}};

// In `shape`, 0 stands for any digit.
bool fits(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape, [](char c, char wanted) {
    return wanted == '0' ? c >= '0' && c <= '9' : c == wanted;
  });
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

}  // namespace

std::string rfc822_as_iso(std::string_view text) {
  std::string_view day = take_word(text);
  if (std::ranges::count(kWeekdays, day)) day = take_word(text);
  const int month = std::ranges::find(kMonths, take_word(text)) - kMonths + 1;
  const std::string_view year = take_word(text), time = take_word(text);
  std::string_view zone = fits(text, "+0000") || fits(text, "-0000") ? text : "";
  for (const auto& [name, offset] : kZones) {
    if (text == name) zone = offset;
  }
  if (!(fits(day, "0") || fits(day, "00")) || month > 12 || !fits(year, "0000") ||
      !(fits(time, "00:00") || fits(time, "00:00:00")) || zone.empty()) {
    return {};
  }
  std::string iso(year);
  iso.append(month < 10 ? "-0" : "-").append(std::to_string(month));
  iso.append(day.size() < 2 ? "-0" : "-").append(day);
  return iso.append("T").append(time).append(zone);
}

}  // namespace spex
