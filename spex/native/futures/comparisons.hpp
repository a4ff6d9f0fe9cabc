// Comparisons of numbers, decided by bounds where the numbers are not final.
#pragma once

#include "futures/futures.hpp"

namespace spex {

// The outcomes for which an operator is true.
struct Comparator {
  bool less, equal, greater;

  explicit Comparator(std::string_view symbol)
      : less(symbol[0] == '<' || symbol[0] == '!'),
        equal(symbol.back() == '=' && symbol[0] != '!'),
        greater(symbol[0] == '>' || symbol[0] == '!') {}

  bool unordered() const { return less && greater; }
  bool operator()(double left, double right) const {
    return left < right ? less : left > right ? greater : left == right ? equal : unordered();
  }
};

Value compare(Comparator comparator, const Value& left, const Value& right);

}  // namespace spex
