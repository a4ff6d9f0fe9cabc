#include "futures/conditions.hpp"

namespace spex {

namespace {

class Junction : public Future {
 public:
  Junction(Runtime& runtime, bool decisive, const Value& left, const Value& right)
      : Future(runtime, Type::kJunction), decisive_(decisive), left_(left), right_(right) {
    listen(left);
    listen(right);
  }

  static Junction* twin(bool decisive, const Value& left, const Value& right) {
    Edge* const found = right.as<Future>().find_recent([&](const Edge& edge) {
      if (edge.listener->type != Type::kJunction) return false;
      const auto& other = static_cast<const Junction&>(*edge.listener);
      return other.decisive_ == decisive && other.left_.is(left) && other.right_.is(right);
    });
    return found ? static_cast<Junction*>(found->listener) : nullptr;
  }

  void hear(Edge&) override {
    unlisten_all();
    const Value left = resolve(std::exchange(left_, {})),
                right = resolve(std::exchange(right_, {}));
    if (!left.is_future() || !right.is_future() || left.is(right) || twin(decisive_, left, right)) {
      return settle(junction(decisive_, left, right));
    }
    listen(left_ = left);
    listen(right_ = right);
  }

 private:
  const bool decisive_;
  Value left_, right_;
};

class Negation : public Future {
 public:
  Negation(Runtime& runtime, const Value& condition) : Future(runtime, Type::kNegation) {
    listen(condition);
  }
  void hear(Edge& edge) override { settle(negate(edge.source)); }
};

class Gate : public Future {
 public:
  Gate(Runtime& runtime, const Value& condition, const Value& value, const Value& empty)
      : Future(runtime), empty_(empty) {
    listen(condition).payload = value;
  }
  void hear(Edge& edge) override {
    const Value& condition = resolve(edge.source);
    if (condition.is_future()) {
      listen(condition).payload = edge.payload;
    } else {
      settle(condition.is_true() ? edge.payload : empty_);
    }
  }

 private:
  const Value empty_;
};

const Value* first_open(std::span<Value> arguments) {
  for (Value& argument : arguments) {
    resolve_in_place(argument);
    if (argument.is_future()) return &argument;
  }
  return nullptr;
}

class Deferred : public Future {
 public:
  Deferred(Runtime& runtime, Function& function, std::span<Value> arguments)
      : Future(runtime), function_(function), arguments_(this + 1, arguments) {
    listen(*first_open(*arguments_));
  }
  void hear(Edge&) override {
    if (const Value* open = first_open(*arguments_)) {
      listen(*open);
      return;
    }
    settle(function_.apply(*arguments_));
    for (Value& argument : *arguments_) argument = {};
  }

 private:
  Function& function_;
  TrailingValues arguments_;
};

}  // namespace

Value open_junction(bool decisive, const Value& left, const Value& right) {
  if (left.is(right)) return left;
  if (Junction* twin = Junction::twin(decisive, left, right)) return Ref(twin);
  return left.as<Future>().runtime.make<Junction>(decisive, left, right);
}

Value negate(const Value& annotation) {
  const Value& condition = resolve(annotation);
  if (!condition.is_future()) return Value(condition.is_false());
  Future& future = condition.as<Future>();
  Edge* const twin = future.find_recent(
      [](const Edge& edge) { return edge.listener->type == Object::Type::kNegation; });
  if (twin) return Ref(static_cast<Negation*>(twin->listener));
  return future.runtime.make<Negation>(condition);
}

Value gate(const Value& annotation, const Value& value, const Value& empty) {
  const Value& condition = resolve(annotation);
  if (!condition.is_future()) return condition.is_true() ? value : empty;
  if (empty.is_false()) return both(condition, value);
  if (resolve(value).is(empty)) return empty;
  return condition.as<Future>().runtime.make<Gate>(condition, value, empty);
}

Value when_known(Function& function, std::span<Value> arguments) {
  const Value* open = first_open(arguments);
  if (!open) return function.apply(arguments);
  return open->as<Future>().runtime.make_with<Deferred>(arguments.size_bytes(), function,
                                                        arguments);
}

}  // namespace spex
