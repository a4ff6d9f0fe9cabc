// Numbers and dates in the input, and their order: the twins of spex/plan/values.py, ranks.py and
// ordering.py.
#pragma once

#include "transducers/functions.hpp"

namespace spex {

constexpr double kWholeDoubles = 0x1p53;  // From here on, doubles skip whole numbers.

// Keeps the run's first text that misleads as a number, for a warning.
void note_if_misleading(Runtime& runtime, std::string_view text, double number);

inline double read_number(Runtime& runtime, std::string_view text, bool strict) {
  const double number = parse_number(text, strict);
  if (!(std::abs(number) < kWholeDoubles) && !strict) note_if_misleading(runtime, text, number);
  return number;
}

// Whether the text can be a part of a number, or of what looks like one, or of a date.
bool may_be_numeric(std::string_view text);

// A table is sorted constants with NUL between them.
double text_rank(std::string_view text, std::string_view table);

// A function of a text and a literal that gives NaN unless the text `may_be_numeric`.
using NumericReading = Value (*)(Runtime&, std::string_view text, std::string_view literal);
Value number_rank(Runtime& runtime, std::string_view text, std::string_view table);
Value year_rank(Runtime& runtime, std::string_view text, std::string_view);
Value rough_number(Runtime& runtime, std::string_view text, std::string_view raised);
Value fine_key(Runtime& runtime, std::string_view text, std::string_view);
// Null for the name of any other function.
NumericReading find_numeric_reading(std::string_view name);

double key_order(const Value& left, const Value& right);

}  // namespace spex
