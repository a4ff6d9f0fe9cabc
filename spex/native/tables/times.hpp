// Dates and times from text. The readable twin is spex/output/times.py.
#pragma once

#include <optional>
#include <string>

#include "tables/cursor.hpp"

namespace spex {

constexpr int64_t kMicrosecondsPerSecond = 1'000'000;
constexpr int64_t kMicrosecondsPerDay = 86400 * kMicrosecondsPerSecond;

// Whether so many microseconds since 1970 lie in the years 1 to 9999.
bool is_in_calendar(int64_t moment);

// A moment as it was written.
struct WrittenTime {
  // `microseconds` is in UTC. Neither it nor `day` gives anything outside the years 1 to 9999.
  std::optional<int64_t> microseconds() const;
  std::optional<int64_t> day() const;

  int64_t days = 0;  // since 1970
  int64_t time = 0;  // in microseconds since midnight
  int64_t zone = 0;  // in seconds ahead of UTC
};

// How a column reads its moments.
struct TimeFormat {
  // Each kind but kCodes says how a plain number is read.
  enum Kind { kUndecided, kSeconds, kMilli, kMicro, kExcel, kDigits, kCertain, kRefused, kCodes };

  TimeFormat() = default;
  // From `ColumnType.format`, with codes such as %T spelled out.
  explicit TimeFormat(std::string format);

  Kind kind = kUndecided;
  std::string codes;
};

bool is_plain_number(std::string_view text);
std::optional<WrittenTime> read_time(std::string_view text, const TimeFormat& format);
// A shortcut for the spelling of most feeds: 2025-01-06T09:00:00, with any fraction and with or
// without Z. If it returns false, `read_time` decides.
bool read_usual_time(std::string_view text, int64_t& microseconds);

// What times.cpp and time_codes.cpp share. A mistake leaves the cursor unsound.
class TimeCursor : public ValueCursor {
 public:
  using ValueCursor::ValueCursor;

  int64_t days_of(int year, int month, int day);
  int64_t days_of_ordinal(int year, int day);
  int64_t days_of_iso_week(int year, int week, int weekday);
  int month_name();    // from 1
  int weekday_name();  // from 1, which is Monday; 0 if there is none
  int64_t zone();
};

// The day of the week, from 1 for Monday.
inline int weekday_of(int64_t days) { return (days % 7 + 10) % 7 + 1; }

std::optional<WrittenTime> read_by_codes(std::string_view text, std::string_view codes);

}  // namespace spex
