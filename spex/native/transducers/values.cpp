// Transducers without a stack: determiners, functions and the other operators on annotations.
#include "engine/specs.hpp"
#include "futures/comparisons.hpp"
#include "transducers/functions.hpp"
#include "transducers/transducer.hpp"

namespace spex {

namespace {

// `in`, or a node test.
struct Test final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override { return Value(node.matches(guard)); }
  const int guard = spec.as<TestSpec>().guard;
};

// A whole chain of steps that names alone decide.
struct ExactStep final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override {
    return Value(node.matches(*axis.guard) || node.matches(axis.own));
  }
  const AxisSpec axis = spec.as<AxisSpec>();
};

struct Constant final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node&) override { return value; }
  const Value value = to_value(runtime, spec.as<ConstantSpec>().value);
};

// `and`, `or`, and `scope`: a selected node, and the predicate that is opened for it.
template <bool kDecisive>
struct Determiner final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override {
    Value condition = input(0, node);
    for (size_t number = 1; number < inputs.size() && !condition.is(Value(kDecisive)); ++number) {
      Value next = input(number, node);
      condition = condition.is_future() ? junction(kDecisive, condition, next) : std::move(next);
    }
    return condition;
  }
};

struct Not final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override { return negate(input(0, node)); }
};

const double* number_in(const Network& network, int index) {
  if (index == kAlways) return nullptr;
  const auto* const constant = std::any_cast<ConstantSpec>(&network.transducers[index].fields);
  return constant ? std::get_if<double>(&constant->value) : nullptr;
}

struct Compare final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override {
    const Value left = input(0, node);
    if (constant && left.is_number()) return Value(test(left.number(), *constant));
    const Value right = input(1, node);
    if (left.is_number() && right.is_number()) return Value(test(left.number(), right.number()));
    return compare(test, left, right);
  }
  const Comparator test{spec.as<CompareSpec>().symbol};
  const double* const constant = number_in(stream.network, spec.inputs[1]);  // on the right
};

// A function of all its inputs.
struct Strict : Transducer, Function {
  using Transducer::Transducer;
  Value annotate(const Node& node) final { return when_known(*this, *Arguments(inputs, node)); }
};

struct Call final : Strict {
  using Strict::Strict;
  Value apply(std::span<const Value> arguments) override {
    return call_function(runtime, stream.network, name, function, arguments);
  }
  const std::string& name = spec.as<FunctionSpec>().function;
  const ScalarFunction function = find_function(name);
};

struct Tokens final : Strict {
  using Strict::Strict;
  Value apply(std::span<const Value> arguments) override {
    Value words;
    for_each_word(arguments[0].string(), [&](std::string_view word) {
      words = extended(runtime, words, runtime.string(word));
    });
    return words;
  }
};

struct NameOf final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override {
    if (is_uri) return runtime.string(node.binding ? node.binding->uri : std::string_view());
    return runtime.string(is_local ? node.name->local : node.name->qualified);
  }
  const std::string& function = spec.as<FunctionSpec>().function;
  const bool is_uri = function == "namespace-uri", is_local = function == "local-name";
};

struct Gate final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override { return part(node); }
};

struct Merge final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override {
    Value all = input(0, node);
    for (size_t number = 1; number < inputs.size() && !all.is_true(); ++number) {
      all = merged(all, input(number, node));
    }
    return all;
  }
};

struct Join final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override {
    const Value probes = input(0, node);
    if (probes.is_none()) return Value(false);
    const Value hashed = input(1, node);
    if (probes.is_string()) return join(runtime, probes, hashed);
    // In `a[../b = ../c]`, all siblings ask about the same two sets.
    if (!probes.is(last.probes) || !hashed.is(last.hashed)) {
      last = {probes, hashed, join(runtime, probes, hashed)};
    }
    return last.answer;
  }
  void reset() override { last = {}; }

  struct {
    Value probes, hashed, answer;
  } last;
};

struct Size final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override {
    const Value set = input(0, node);
    if (!set.is_future()) return Value(double(size_of(set)));
    const Ref<Fold> size = new_fold();
    spread(set, size, [](const Value&) { return Value(1.0); });
    return size;
  }
};

struct MakeEntry final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override {
    Arguments slots(inputs, node);
    return runtime.make_with<Entry>((*slots).size_bytes(), node.ordinal, *slots);
  }
};

// An entry that exists only once its one slot is known.
struct SettledEntry final : Transducer, Function {
  using Transducer::Transducer;
  Value annotate(const Node& node) override {
    Value arguments[] = {input(0, node), runtime.make<Entry>(node.ordinal, std::span<Value>())};
    return when_known(*this, arguments);
  }
  Value apply(std::span<const Value> arguments) override {
    Value slot[] = {arguments[0]};
    return runtime.make_with<Entry>(sizeof slot, arguments[1].as<Entry>().ordinal, slot);
  }
};

// The value of the first node, or the default if there is none.
struct ValueOf final : Transducer, Function {
  using Transducer::Transducer;
  Value annotate(const Node& node) override {
    Value arguments[] = {input(0, node), input(1, node)};
    return when_known(*this, arguments);
  }
  Value apply(std::span<const Value> arguments) override {
    return arguments[0].is_none() ? arguments[1] : (*arguments[0].as<Entry>().slots)[0];
  }
};

// What does not depend on the context is computed at the root, and shared.
struct Once final : Transducer {
  using Transducer::Transducer;
  void start(const Node& node) override { value = input(0, node); }
  void reset() override { value = {}; }
  Value annotate(const Node&) override {
    resolve_in_place(value);
    return value;
  }
  Value value;
};

struct Position final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override { return Value(node.place->position); }
};

struct Last final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override { return node.place->last; }
};

struct Slot final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override { return node.place->slots[slot]; }
  const size_t slot = spec.as<SlotSpec>().number;
};

TransducerPointer make_call(NodeStream& stream, const TransducerSpec& spec) {
  return (spec.as<FunctionSpec>().function == "tokens" ? make<Tokens> : make<Call>)(stream, spec);
}

TransducerPointer make_entry(NodeStream& stream, const TransducerSpec& spec) {
  return (spec.as<EntrySpec>().waits ? make<SettledEntry> : make<MakeEntry>)(stream, spec);
}

const Kind kKinds[] = {
    {"in", make<Test>},
    {"test", make<Test>},
    {"constant", make<Constant>},
    {"scope", make<Determiner<false>>},
    {"and", make<Determiner<false>>},
    {"or", make<Determiner<true>>},
    {"not", make<Not>},
    {"compare", make<Compare>},
    {"call", make_call},
    {"name", make<NameOf>},
    {"gate", make<Gate>},
    {"merge", make<Merge>},
    {"join", make<Join>},
    {"size", make<Size>},
    {"entry", make_entry},
    {"value-of", make<ValueOf>},
    {"once", make<Once>},
    {"position", make<Position>},
    {"last", make<Last>},
    {"slot", make<Slot>},
};

}  // namespace

TransducerPointer make_exact_step(NodeStream& stream, const TransducerSpec& spec) {
  return make<ExactStep>(stream, spec);
}

}  // namespace spex
