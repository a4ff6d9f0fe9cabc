// Numbers in the input, and ranks among constants: the twins of spex/plan/values.py and ranks.py.
#pragma once

#include "transducers/functions.hpp"

namespace spex {

// Keeps the run's first text that looks like a number, for a warning.
void note_no_number(Runtime& runtime, std::string_view text);

inline double read_number(Runtime& runtime, std::string_view text, bool strict) {
  const double number = parse_number(text, strict);
  if (std::isnan(number) && !strict) note_no_number(runtime, text);
  return number;
}

// Whether the text can be a part of a number, or of what looks like one.
bool may_be_numeric(std::string_view text);

// A table is sorted constants with NUL between them.
double text_rank(std::string_view text, std::string_view table);
double number_rank(Runtime& runtime, std::string_view text, std::string_view table);

}  // namespace spex
