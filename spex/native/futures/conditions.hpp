// Three-valued logic, and functions that wait for their arguments.
#pragma once

#include "futures/futures.hpp"

namespace spex {

// Both operands must be open.
Value open_junction(bool decisive, const Value& left, const Value& right);

// `or` if true is decisive, `and` if false is.
inline Value junction(bool decisive, const Value& first, const Value& second) {
  const Value &left = resolve(first), &right = resolve(second);
  if (!left.is_future()) return left.is_true() == decisive ? left : right;
  if (!right.is_future()) return right.is_true() == decisive ? right : left;
  return open_junction(decisive, left, right);
}
inline Value both(const Value& left, const Value& right) { return junction(false, left, right); }
inline Value either(const Value& left, const Value& right) { return junction(true, left, right); }

Value negate(const Value& condition);

// `value` if the condition holds, and otherwise `empty`.
Value gate(const Value& condition, const Value& value, const Value& empty);

class Function {
 public:
  virtual Value apply(std::span<const Value> arguments) = 0;

 protected:
  ~Function() = default;
};

// The function must outlive the run. The arguments are moved from.
Value when_known(Function& function, std::span<Value> arguments);

// Values that lie right behind an object which was made with room for them.
class TrailingValues {
 public:
  TrailingValues(void* memory, std::span<Value> values)
      : values_(static_cast<Value*>(memory), values.size()) {
    std::uninitialized_move(values.begin(), values.end(), values_.begin());
  }
  ~TrailingValues() { std::destroy(values_.begin(), values_.end()); }
  std::span<Value> operator*() const { return values_; }

 private:
  std::span<Value> values_;
};

}  // namespace spex
