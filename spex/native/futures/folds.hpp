// Folds: futures that reduce the annotations of many nodes to one.
#pragma once

#include <algorithm>
#include <array>
#include <map>

#include "futures/conditions.hpp"

namespace spex {

enum class FoldKind : uint8_t {
  kAny,
  kCount,
  kSum,
  kGreatest,
  kLeast,
  kMax,
  kMin,
  kFirst,
  kSet,
  kTimeline
};

// As spex.plan.network.FoldSpec.
struct FoldSpec {
  FoldKind kind = FoldKind::kAny;
  bool rising = false, forward = false;
  uint32_t cap = 0;
};

inline Value empty_of(FoldKind kind) {
  if (kind == FoldKind::kAny) return Value(false);
  if (kind <= FoldKind::kSum) return Value(0.0);
  return kind <= FoldKind::kMin ? Value(double(NAN)) : Value();
}

// What is kept of a node: its place in document order, and the annotations asked of it.
class Entry : public Object {
 public:
  Entry(Runtime& runtime, uint64_t ordinal, std::span<Value> slots, Value chosen = {})
      : Object(runtime, Type::kEntry),
        ordinal(ordinal),
        chosen(std::move(chosen)),
        slots(this + 1, slots) {}
  ~Entry() override;

  const uint64_t ordinal;
  // In a selection, the fold of the contexts that chose this node. The last to let go closes it.
  const Value chosen;
  const TrailingValues slots;
};

// A sum is a number as long as a double holds it exactly, and else an object. Only the functions
// `rounded` and `mean` take such a sum, and the planner puts one of them after each.
void add_to_sum(Runtime& runtime, Value& sum, const Value& part);
double mean_of(const Value& sum, uint64_t count);

// NaN stands for none. -0 is less than 0, so that the order of the parts does not matter.
inline double greater_of(double left, double right) {
  return right > left || std::isnan(left) || (right == left && std::signbit(left)) ? right : left;
}
inline double lesser_of(double left, double right) { return -greater_of(-left, -right); }

// A key of spex/plan/ordering.py: that of a date, and that of a number. Either may be empty.
using KeyHalves = std::array<std::string_view, 2>;
inline KeyHalves halves(std::string_view key) {
  const size_t date_size = std::min(key.find('n'), key.size());
  return {key.substr(0, date_size), key.substr(date_size)};
}
void combine_keys(Runtime& runtime, FoldKind kind, Value& total, const Value& part);

// Adds a settled value to another, in a fold of any kind but a set.
inline void combine(Runtime& runtime, FoldKind kind, Value& total, const Value& part) {
  switch (kind) {
    case FoldKind::kAny:
      if (!total.is_true()) total = part;
      break;
    case FoldKind::kMax:
      total = Value(greater_of(total.number(), part.number()));
      break;
    case FoldKind::kMin:
      total = Value(lesser_of(total.number(), part.number()));
      break;
    case FoldKind::kGreatest:
    case FoldKind::kLeast:
      combine_keys(runtime, kind, total, part);
      break;
    case FoldKind::kFirst:
      if (total.is_none() ||
          (!part.is_none() && part.as<Entry>().ordinal < total.as<Entry>().ordinal))
        total = part;
      break;
    case FoldKind::kSum:
      add_to_sum(runtime, total, part);
      break;
    default:
      total = Value(total.number() + part.number());
  }
}

class Fold : public Future {
 public:
  Fold(Runtime& runtime, FoldSpec spec, Type type = Type::kOther)
      : Future(runtime, type), spec(spec), total(empty_of(spec.kind)) {}

  void add(const Value& condition, const Value& part, uint64_t ordinal = 0) {
    // Counting is the commonest use by far.
    if (type == Type::kCount && condition.is_true() && part.is_number() && !closed_ && !spec.cap &&
        !has_followers() && !has_alarms_) {
      total = Value(total.number() + part.number());
    } else {
      add_slowly(condition, part, ordinal);
    }
  }
  void close() {
    closed_ = true;
    if (!settled) check();
  }
  bool is_untouched() const { return !settled && !first_input && total.is(empty_of(spec.kind)); }
  // Becomes another fold that will get the same parts. This one must be untouched.
  virtual void give_way(const Value& twin) { settle(twin); }
  void hear(Edge& edge) override;

  const FoldSpec spec;
  Value total;

 protected:
  bool has_alarms_ = false;

  void check();
  virtual void take(const Value& part, uint64_t ordinal);
  virtual void wait_for_part(const Value& part, uint64_t ordinal);
  virtual bool is_decided() const;
  // Whether the only open part is all that matters.
  virtual bool equals_part(const Edge& edge) const;
  virtual void finish() { settle(total); }

 private:
  void add_slowly(const Value& condition, const Value& part, uint64_t ordinal);
  void wait_for_condition(const Value& condition, const Value& part, uint64_t ordinal);

  bool closed_ = false;
};

// A count, a maximum or a minimum. It moves in one direction, so its total so far is a bound.
class Bounded : public Fold {
 public:
  using Alarms = std::multimap<double, Listener*>;

  Bounded(Runtime& runtime, FoldSpec spec);

  static Bounded* of(const Value& value) {
    const bool is_bounded = value.is_future() && value.as<Object>().type >= Type::kCount;
    return is_bounded ? &value.as<Bounded>() : nullptr;
  }
  double sign() const { return type == Type::kMin ? -1 : 1; }

  void hear(Edge& edge) override;
  void hear_progress(Edge& edge) override;
  void announce_progress() override;

  // Listeners that want to hear of progress once sign() times the bound has reached their key.
  // They are told through their newest edge, and remove their entry themselves.
  Alarms& alarms() {
    if (!std::exchange(has_alarms_, true)) alarms_ = std::make_unique<Alarms>();
    return *alarms_;
  }

 private:
  std::unique_ptr<Alarms> alarms_;

  void take(const Value& part, uint64_t ordinal) override;
  void wait_for_part(const Value& part, uint64_t ordinal) override;
  bool equals_part(const Edge& edge) const override;
};

Ref<Fold> make_fold(Runtime& runtime, FoldSpec spec);

}  // namespace spex
