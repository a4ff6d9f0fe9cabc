#include "futures/comparisons.hpp"

#include <optional>

#include "futures/folds.hpp"

namespace spex {

namespace {

// The least and the most that a number can become. NaN is no bound: it compares as false.
std::pair<double, double> bounds(const Value& number) {
  if (!number.is_future()) return {number.number(), number.number()};
  const Bounded* const bounded = Bounded::of(number);
  if (!bounded) return {NAN, NAN};
  if (bounded->sign() > 0) return {bounded->total.number(), NAN};
  return {NAN, bounded->total.number()};
}

std::optional<bool> decide(Comparator test, const Value& left, const Value& right) {
  if (!left.is_future() && !right.is_future()) return test(left.number(), right.number());
  const Value nan(double(NAN));
  if (left.is(nan) || right.is(nan)) return test.unordered();
  const auto [left_low, left_high] = bounds(left);
  const auto [right_low, right_high] = bounds(right);
  if (left_low > right_high || (left_low == right_high && test.equal == test.greater)) {
    return test.greater;
  }
  if (left_high < right_low || (left_high == right_low && test.equal == test.less)) {
    return test.less;
  }
  return std::nullopt;
}

class Comparison : public Future {
 public:
  Comparison(Runtime& runtime, Comparator test, const Value& left, const Value& right)
      : Future(runtime), test_(test), left_(left), right_(right) {
    watch_both();
  }
  ~Comparison() override { cancel_alarm(); }

  void hear(Edge&) override {
    cancel_alarm();
    unlisten_all();
    resolve_in_place(left_);
    resolve_in_place(right_);
    const std::optional<bool> verdict = decide(test_, left_, right_);
    if (!verdict) return watch_both();
    left_ = right_ = {};
    settle(Value(*verdict));
  }
  void hear_progress(Edge& edge) override { hear(edge); }

 private:
  void watch_both() {
    watch(left_, right_);
    watch(right_, left_);
  }

  void watch(const Value& side, const Value& other) {
    if (!side.is_future()) return;
    Bounded* const bounded = Bounded::of(side);
    // Telling a crowd of every step would take quadratic time.
    if (bounded && !other.is_future() && bounded->listener_count >= 8) {
      alarm_ = bounded->alarms().emplace(bounded->sign() * other.number(), this);
      alarmed_ = bounded;
    }
    listen(side, bounded && !alarmed_ && (!other.is_future() || Bounded::of(other)));
  }

  void cancel_alarm() {
    if (alarmed_) std::exchange(alarmed_, nullptr)->alarms().erase(alarm_);
  }

  const Comparator test_;
  Value left_, right_;
  Bounded* alarmed_ = nullptr;
  Bounded::Alarms::iterator alarm_;
};

}  // namespace

Value compare(Comparator comparator, const Value& first, const Value& second) {
  const Value &left = resolve(first), &right = resolve(second);
  if (const std::optional<bool> verdict = decide(comparator, left, right)) return Value(*verdict);
  Runtime& runtime = (left.is_future() ? left : right).as<Future>().runtime;
  return runtime.make<Comparison>(comparator, left, right);
}

}  // namespace spex
