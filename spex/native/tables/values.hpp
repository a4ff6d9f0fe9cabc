// From text to the types of columns, and back. The readable twin is spex/output/values.py.
#pragma once

#include <cstdint>
#include <optional>

#include "results/buffer.hpp"
#include "tables/times.hpp"

namespace spex {

// Digits with an optional point and exponent, and no sign.
bool is_decimal(std::string_view text);

std::optional<int64_t> to_int(std::string_view text);
std::optional<double> to_float(std::string_view text);
std::optional<bool> to_bool(std::string_view text);

struct Moment {
  explicit Moment(int64_t microseconds);
  int year, month, day, hour, minute, second, microsecond;
};

void append_int(Buffer& out, int64_t number);
// Spells the number as Python's repr does.
void append_float(Buffer& out, double number);
void append_date(Buffer& out, const Moment& moment);
void append_timestamp(Buffer& out, const Moment& moment);

}  // namespace spex
