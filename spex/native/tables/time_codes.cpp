// Moments by strptime's codes. The readable twin is spex/output/time_codes.py.
#include "tables/times.hpp"

namespace spex {

namespace {

// The value of each code that was read, under the letter of the code that it amounts to.
class Parts {
 public:
  std::optional<int64_t>& operator[](char code) { return values_[code - 'A']; }

 private:
  std::optional<int64_t> values_['z' - 'A' + 1];
};

void read_code(TimeCursor& cursor, char code, Parts& parts) {
  const auto number = [&](size_t most, int64_t lowest, int64_t highest) {
    const int64_t value = cursor.number(1, most, highest);
    cursor.require(value >= lowest);
    return value;
  };
  std::optional<int64_t> value;
  switch (code) {
    case '%':
      return cursor.require(cursor.skip('%'));
    case 'Y':
    case 'G':
      value = cursor.number(4, 4);
      break;
    case 'y':
      value = cursor.number(2, 2);
      code = 'Y', *value += *value < 69 ? 2000 : 1900;
      break;
    case 'b':
      code = 'm', value = cursor.month_name();
      break;
    case 'a':
      code = 'u', value = cursor.weekday_name();
      cursor.require(value > 0);
      break;
    case 'w':
      code = 'u', value = (number(1, 0, 6) + 6) % 7 + 1;
      break;
    case 'u':
      value = number(1, 1, 7);
      break;
    case 'm':
    case 'I':
      value = number(2, 1, 12);
      break;
    case 'd':
      value = number(2, 1, 31);
      break;
    case 'j':
      value = number(3, 1, 366);
      break;
    case 'H':
      value = number(2, 0, 23);
      break;
    case 'M':
      value = number(2, 0, 59);
      break;
    case 'S':
      value = number(2, 0, 60);
      break;
    case 'f':
      value = cursor.fraction(6);
      break;
    case 'p':
      value = cursor.skip_word("pm") ? 12 : 0;
      cursor.require(value > 0 || cursor.skip_word("am"));
      break;
    case 'z':
      value = cursor.zone();
      break;
    default:
      cursor.require(code == 'U' || code == 'V' || code == 'W');
      if (!cursor.is_sound()) return;
      value = number(2, 0, 53);
  }
  parts[code] = value;
}

int64_t days_of(TimeCursor& cursor, Parts& parts) {
  const int year = parts['Y'].value_or(1900), weekday = parts['u'].value_or(1);
  if (parts['V']) return cursor.days_of_iso_week(parts['G'].value_or(0), *parts['V'], weekday);
  if (parts['j']) return cursor.days_of_ordinal(year, *parts['j']);
  if (!parts['U'] && !parts['W']) {
    return cursor.days_of(year, parts['m'].value_or(1), parts['d'].value_or(1));
  }
  const int opening = parts['W'] ? 1 : 7, week = *parts[parts['W'] ? 'W' : 'U'];
  const int first = (opening + 7 - weekday_of(cursor.days_of(year, 1, 1))) % 7 + 1;
  return cursor.days_of_ordinal(year, first + 7 * (week - 1) + (weekday + 7 - opening) % 7);
}

}  // namespace

std::optional<WrittenTime> read_by_codes(std::string_view text, std::string_view codes) {
  TimeCursor cursor(text);
  Parts parts;
  for (size_t at = 0; at < codes.size(); ++at) {
    if (codes[at] == '%' && at + 1 < codes.size()) {
      read_code(cursor, codes[++at], parts);
    } else {
      cursor.require(codes[at] == ' ' ? cursor.skip_space() : cursor.skip(cursor.lower(codes[at])));
    }
  }
  const auto part = [&](char code) { return parts[code].value_or(0); };
  const int64_t hour = parts['I'] ? part('I') % 12 + part('p') : part('H');
  const int64_t seconds = (hour * 60 + part('M')) * 60 + part('S');
  const WrittenTime written{days_of(cursor, parts), seconds * kMicrosecondsPerSecond + part('f'),
                            part('z')};
  return cursor.is_done() ? std::optional(written) : std::nullopt;
}

}  // namespace spex
