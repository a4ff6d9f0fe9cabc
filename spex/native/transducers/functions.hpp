// XPath's conversions and functions on scalars: the twins of spex/plan/values.py and functions.py.
#pragma once

#include "engine/network.hpp"

namespace spex {

inline bool is_xpath_space(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }

inline std::string_view without_outer_space(std::string_view text) {
  while (!text.empty() && is_xpath_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_xpath_space(text.back())) text.remove_suffix(1);
  return text;
}

double parse_number(std::string_view text, bool strict);
std::string format_number(double number);
// Where `part` first occurs, or npos.
size_t find_text(std::string_view text, std::string_view part);

// Calls visit(word) for each run of characters other than white space.
template <class Visit>
void for_each_word(std::string_view text, Visit visit) {
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t start = at;
    while (at < text.size() && !is_xpath_space(text[at])) ++at;
    if (at > start) visit(text.substr(start, at - start));
  }
}

// The result is none where only the host can tell, such as the case of a letter beyond ASCII.
using ScalarFunction = Value (*)(Runtime&, std::span<const Value>);
// Null for a function that is always left to the host.
ScalarFunction find_function(std::string_view name);
// `function` is what `find_function` gave for the name.
Value call_function(Runtime& runtime, const Network& network, const std::string& name,
                    ScalarFunction function, std::span<const Value> arguments);

Value to_value(Runtime& runtime, const Scalar& scalar);

}  // namespace spex
