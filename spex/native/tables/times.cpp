#include "tables/times.hpp"

#include <chrono>
#include <cstring>
#include <span>

namespace spex {

namespace {

constexpr int64_t kFirstDay = -719162, kLastDay = 2932896;  // the years 1 to 9999
constexpr int64_t kExcelEpoch = -25569, kExcelLeapDay = 60;

constexpr std::string_view kWeekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                          "friday", "saturday", "sunday"};
constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
constexpr std::string_view kNoBreakSpaces[] = {"\xC2\xA0", "\xE2\x80\xAF"};
// The named zones, in minutes ahead of UTC.
constexpr std::pair<std::string_view, int> kZones[] = {
    {"z", 0},       {"gmt", 0},     {"utc", 0},    {"ut", 0},     {"edt", -240}, {"est", -300},
    {"cdt", -300},  {"cst", -360},  {"mdt", -360}, {"mst", -420}, {"pdt", -420}, {"pst", -480},
    {"akdt", -480}, {"akst", -540}, {"hst", -600}, {"wet", 0},    {"west", 60},  {"bst", 60},
    {"cet", 60},    {"cest", 120},  {"met", 60},   {"mest", 120}, {"mez", 60},   {"mesz", 120},
    {"eet", 120},   {"eest", 180},  {"msk", 180},  {"sast", 120}, {"hkt", 480},  {"sgt", 480},
    {"jst", 540},   {"kst", 540},   {"awst", 480}, {"acst", 570}, {"acdt", 630}, {"aest", 600},
    {"aedt", 660},  {"nzst", 720},  {"nzdt", 780}};

// The number, from 1, of the name that comes next in full or in three letters; or else 0.
int take_name(ValueCursor& cursor, std::span<const std::string_view> names) {
  for (size_t index = 0; index < names.size(); ++index) {
    if (!cursor.skip_word(names[index].substr(0, 3))) continue;
    cursor.skip_word(names[index].substr(3));
    return index + 1;
  }
  return 0;
}

std::optional<WrittenTime> if_done(const TimeCursor& cursor, const WrittenTime& time) {
  return cursor.is_done() ? std::optional(time) : std::nullopt;
}

// What follows the hour.
int64_t time_of_day(TimeCursor& cursor, int64_t hour, bool needs_minutes) {
  int64_t time = hour * 3600 * kMicrosecondsPerSecond;
  if (cursor.skip(':') || cursor.is_at_digit() || needs_minutes) {
    time += cursor.number(2, 2, 59) * 60 * kMicrosecondsPerSecond;
    if (cursor.skip(':') || cursor.is_at_digit()) {
      time += cursor.number(2, 2, 60) * kMicrosecondsPerSecond;
      if (cursor.skip('.') || cursor.skip(',')) time += cursor.fraction(6);
    }
  }
  cursor.require(hour < 24 || time == kMicrosecondsPerDay);
  return time;
}

int64_t iso_day(TimeCursor& cursor) {
  const int year = cursor.number(4, 4);
  if (cursor.skip('/')) {
    const int month = cursor.number(1, 2);
    cursor.require(cursor.skip('/'));
    return cursor.days_of(year, month, cursor.number(1, 2));
  }
  const bool has_dashes = cursor.skip('-'), is_week = cursor.skip('w');
  const int middle = cursor.number(2, 2);
  if (has_dashes && !is_week && cursor.is_at_digit()) {
    return cursor.days_of_ordinal(year, 10 * middle + cursor.number(1, 1));
  }
  cursor.require(cursor.skip('-') == has_dashes);
  return is_week ? cursor.days_of_iso_week(year, middle, cursor.number(1, 1))
                 : cursor.days_of(year, middle, cursor.number(2, 2));
}

std::optional<WrittenTime> from_iso(std::string_view text) {
  TimeCursor cursor(text);
  WrittenTime written{iso_day(cursor)};
  const bool is_compact = TimeCursor(text).digits(12).size() == 12;
  const bool has_t = cursor.skip('t');
  if (has_t || is_compact || (cursor.skip_space() && cursor.is_at_digit())) {
    written.time = time_of_day(cursor, cursor.number(2, 2), !has_t);
  }
  cursor.skip_space();
  if (!cursor.rest().empty()) written.zone = cursor.zone();
  return if_done(cursor, written);
}

// Whether eight bytes have a digit wherever the form has 0, and are otherwise equal to it.
[[gnu::always_inline]] inline bool has_form(const char* text, const char (&form)[9]) {
  uint64_t word, wanted, to_top_bit;
  char headroom[8];
  for (size_t at = 0; at < 8; ++at) headroom[at] = form[at] == '0' ? 0x7F - 9 : 0x7F;
  std::memcpy(&word, text, 8);
  std::memcpy(&wanted, form, 8);
  std::memcpy(&to_top_bit, headroom, 8);
  word ^= wanted;
  return !((word | (word + to_top_bit)) & 0x8080808080808080);
}

std::optional<WrittenTime> from_rfc822(std::string_view text) {
  TimeCursor cursor(text);
  if (cursor.weekday_name()) {
    cursor.skip(',');
    cursor.skip_space();
  }
  const int day = cursor.number(1, 2);
  cursor.require(cursor.skip_space());
  const int month = cursor.month_name();
  cursor.require(cursor.skip_space());
  const bool is_short = TimeCursor(cursor).digits().size() == 2;
  int year = cursor.number(is_short ? 2 : 4, 4);
  if (is_short) year += year < 50 ? 2000 : 1900;
  WrittenTime written{cursor.days_of(year, month, day)};
  if (cursor.is_done() && !is_short) return written;
  cursor.require(cursor.skip_space());
  const int hour = cursor.number(1, 2);
  cursor.require(cursor.rest().starts_with(':'));
  written.time = time_of_day(cursor, hour, true);
  cursor.skip_space();
  if (!cursor.rest().empty()) written.zone = cursor.zone();
  if (cursor.skip_space()) {
    cursor.require(cursor.skip('(') && !cursor.letters().empty() && cursor.skip(')'));
  }
  return if_done(cursor, written);
}

// `places` is the number of digits between the unit and a microsecond.
std::optional<WrittenTime> from_count(std::string_view text, size_t places) {
  TimeCursor cursor(text);
  const bool is_negative = cursor.sign() < 0;
  int64_t count = cursor.number(1, 18 - places);
  for (size_t place = 0; place < places; ++place) count *= 10;
  if (cursor.skip('.')) count += cursor.fraction(places);
  const std::chrono::microseconds moment(is_negative ? -count : count);
  const auto days = std::chrono::floor<std::chrono::days>(moment);
  return if_done(cursor, {days.count(), (moment - days).count()});
}

std::optional<WrittenTime> from_excel(std::string_view text) {
  constexpr int64_t kWholeDay = 100'000'000'000;
  TimeCursor cursor(text);
  const int64_t day = cursor.number(1, 7), part = cursor.skip('.') ? cursor.fraction(11) : 0;
  cursor.require(day != kExcelLeapDay);
  const int64_t milliseconds = (part * 86'400'000 + kWholeDay / 2) / kWholeDay;
  return if_done(cursor, {kExcelEpoch + day + (day < kExcelLeapDay), milliseconds * 1000});
}

std::optional<WrittenTime> from_number(std::string_view text, TimeFormat::Kind kind) {
  const size_t digits = TimeCursor(text).digits().size();
  switch (kind) {
    case TimeFormat::kSeconds:
      return from_count(text, 6);
    case TimeFormat::kMilli:
      return from_count(text, 3);
    case TimeFormat::kMicro:
      return from_count(text, 0);
    case TimeFormat::kExcel:
      return from_excel(text);
    case TimeFormat::kDigits:
      return digits == 8 || digits == 14 ? from_iso(text) : std::nullopt;
    case TimeFormat::kCertain:
      return digits >= 9 && digits <= 11 ? from_count(text, 6) : std::nullopt;
    default:
      return std::nullopt;
  }
}

std::optional<WrittenTime> from_text(std::string_view text, const TimeFormat& format) {
  if (format.kind == TimeFormat::kCodes) return read_by_codes(text, format.codes);
  if (is_plain_number(text)) return from_number(text, format.kind);
  const std::optional<WrittenTime> written = from_iso(text);
  return written ? written : from_rfc822(text);
}

std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  for (const char c : text) {
    plain.push_back(c);
    for (const std::string_view space : kNoBreakSpaces) {
      if (plain.ends_with(space)) plain.replace(plain.size() - space.size(), space.size(), " ");
    }
  }
  return plain;
}

}  // namespace

bool is_in_calendar(int64_t moment) {
  return moment >= kFirstDay * kMicrosecondsPerDay && moment < (kLastDay + 1) * kMicrosecondsPerDay;
}

std::optional<int64_t> WrittenTime::microseconds() const {
  const int64_t moment = days * kMicrosecondsPerDay + time - zone * kMicrosecondsPerSecond;
  return is_in_calendar(moment) ? std::optional(moment) : std::nullopt;
}

std::optional<int64_t> WrittenTime::day() const {
  return days >= kFirstDay && days <= kLastDay ? std::optional(days) : std::nullopt;
}

TimeFormat::TimeFormat(std::string format) {
  static constexpr std::string_view kNames[] = {"",      "s",      "ms",      "us",
                                                "excel", "digits", "certain", "refused"};
  kind = Kind(std::ranges::find(kNames, format) - kNames);
  codes = std::move(format);
}

int64_t TimeCursor::days_of(int year, int month, int day) {
  const auto date = std::chrono::year(year) / month / day;
  require(year > 0 && date.ok());
  return is_sound() ? std::chrono::sys_days(date).time_since_epoch().count() : 0;
}

int64_t TimeCursor::days_of_ordinal(int year, int day) {
  const int64_t days = days_of(year, 1, 1) + day - 1;
  require(day > 0 && days <= days_of(year, 12, 31));
  return days;
}

int64_t TimeCursor::days_of_iso_week(int year, int week, int weekday) {
  const int64_t in_first = days_of(year, 1, 4), in_last = days_of(year, 12, 28);
  const int64_t monday = in_first - weekday_of(in_first) + 1 + 7 * (week - 1);
  require(week > 0 && monday <= in_last && weekday >= 1 && weekday <= 7);
  require(monday + weekday - 1 <= kLastDay);
  return monday + weekday - 1;
}

int TimeCursor::month_name() {
  const int month = take_name(*this, kMonths);
  require(month > 0);
  return month;
}

int TimeCursor::weekday_name() { return take_name(*this, kWeekdays); }

int64_t TimeCursor::zone() {
  const std::string_view name = letters();
  if (!name.empty() && !is_word(name, "gmt") && !is_word(name, "utc")) {
    for (const auto& [known, minutes] : kZones) {
      if (is_word(name, known)) return 60 * minutes;
    }
    require(false);
  }
  const int direction = sign();
  require(direction || !name.empty());
  if (!direction) return 0;
  const int64_t hour = number(2, 2, 23);
  return direction * 60 * (hour * 60 + (skip(':') || is_at_digit() ? number(2, 2, 59) : 0));
}

bool is_plain_number(std::string_view text) {
  ValueCursor cursor(text);
  cursor.sign();
  cursor.require(!cursor.digits().empty());
  if (cursor.skip('.')) cursor.require(!cursor.digits().empty());
  return cursor.is_done();
}

bool read_usual_time(std::string_view text, int64_t& microseconds) {
  const char *const start = text.data(), *const end = start + text.size();
  if (text.size() < 19 || !has_form(start, "0000-00-") || !has_form(start + 8, "00T00:00") ||
      !has_form(start + 11, "00:00:00")) {
    return false;
  }
  const auto pair = [&](size_t index) { return 10 * start[index] + start[index + 1] - 11 * '0'; };
  const int year = 100 * pair(0) + pair(2), hour = pair(11), minute = pair(14), second = pair(17);
  const auto date = std::chrono::year(year) / pair(5) / pair(8);
  if (!year || !date.ok() || hour > 23 || minute > 59 || second > 59) return false;
  const int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  int64_t time = (days * 86400 + hour * 3600 + minute * 60 + second) * kMicrosecondsPerSecond;
  const char* at = start + 19;
  if (end - at > 1 && *at == '.' && TimeCursor::is_digit(at[1])) {
    static constexpr int64_t kUnits[] = {100'000, 10'000, 1000, 100, 10, 1};
    for (size_t place = 0; ++at != end && TimeCursor::is_digit(*at); ++place) {
      if (place < std::size(kUnits)) time += (*at - '0') * kUnits[place];
    }
  }
  microseconds = time;
  return at == end || (*at == 'Z' && at + 1 == end);
}

std::optional<WrittenTime> read_time(std::string_view text, const TimeFormat& format) {
  const std::optional<WrittenTime> written = from_text(text, format);
  return written ? written : from_text(with_plain_spaces(text), format);
}

}  // namespace spex
