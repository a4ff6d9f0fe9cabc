// The expressions of a program. Unlike annotations, their values are always settled.
#include <algorithm>

#include "futures/comparisons.hpp"
#include "programs/program.hpp"
#include "tables/nil.hpp"
#include "transducers/numbers.hpp"

namespace spex {

namespace {

struct Truth : Expression {
  using Expression::Expression;
  Value value(Spot context) final { return Value(truth(context)); }
};

struct Number : Expression {
  using Expression::Expression;
  Value value(Spot context) final { return Value(number(context)); }
};

struct Constant final : Expression {
  Constant(Scene& scene, const Scalar& scalar)
      : Expression(scene), known(to_value(scene.runtime, scalar)) {}
  Value value(Spot) override { return known; }
  bool truth(Spot) override { return known.is_true(); }
  double number(Spot) override { return known.number(); }
  const Value known;
};

// Functions of the context

template <class Function>
struct OwnString final : Expression {
  OwnString(Scene& scene, Function function) : Expression(scene), function(function) {}
  Value value(Spot context) override { return scene.runtime.string(function(context)); }
  void append_string(Spot context, Buffer& out) override { out.append(function(context)); }
  void pack(Spot context, Buffer& out) override { append_cell(out, function(context)); }
  const Function function;
};

template <class Function>
struct OwnNumber final : Number {
  OwnNumber(Scene& scene, Function function) : Number(scene), function(function) {}
  double number(Spot context) override { return function(context); }
  const Function function;
};

template <class Function>
struct OwnTruth final : Truth {
  OwnTruth(Scene& scene, Function function) : Truth(scene), function(function) {}
  bool truth(Spot context) override { return function(context); }
  const Function function;
};

struct OwnNumeric final : Expression {
  OwnNumeric(Scene& scene, NumericReading read, std::string_view literal)
      : Expression(scene), read(read), literal(literal) {}
  Value value(Spot context) override {
    return read(scene.runtime, scene.string_of(context), literal);
  }
  double number(Spot context) override { return value(context).number(); }
  const NumericReading read;
  const std::string_view literal;
};

// Searches a string before its references are decoded, and decodes only around each clue.
class Contains final : public Truth {
 public:
  Contains(Scene& scene, std::string_view literal) : Truth(scene), literal_(literal) {
    for (size_t start = 0, at = 0; at < literal.size(); ++at) {
      if (!hidden_kind(uint8_t(literal[at]))) start = at + 1;
      if (at + 1 - start > clue_.size()) clue_ = literal.substr(start, at + 1 - start);
    }
    for (const char byte : clue_) clue_kinds_ |= hidden_kind(uint8_t(byte));
  }

  bool truth(Spot context) override {
    const std::string_view raw = scene.raw_string_of(context);
    if (!raw.data() || scene.tape->hidden & clue_kinds_ || clue_.empty())
      return has_literal(scene.string_of(context));
    scene.spend_on_text(raw);
    const auto decode = context.part >= Spot::kAttributes ? decode_value : decode_text;
    const size_t reach = kLongestSimpleReference * (literal_.size() - clue_.size());
    for (size_t from = 0, found; (found = find_text(raw.substr(from), clue_)) != raw.npos;) {
      const size_t clue = from + found;
      // One decoding serves the clues of the next `reach` bytes too, which keeps the time linear.
      from = std::min(clue + reach + 1, raw.size());
      const size_t begin = before_reference(raw, clue - std::min(clue, reach));
      const size_t end =
          before_reference(raw, from + clue_.size() + reach + kLongestSimpleReference);
      if (has_literal(decode(raw.substr(begin, end - begin), decoded_))) return true;
      if (end == raw.size()) break;
    }
    return false;
  }

 private:
  bool has_literal(std::string_view text) const { return find_text(text, literal_) != text.npos; }

  // A place at or a little before `at` that lies inside no reference.
  static size_t before_reference(std::string_view raw, size_t at) {
    if (at >= raw.size()) return raw.size();
    const size_t earliest = at - std::min(at, kLongestSimpleReference);
    const size_t ampersand = raw.substr(earliest, at - earliest).rfind('&');
    return ampersand == raw.npos ? at : earliest + ampersand;
  }

  static constexpr size_t kLongestSimpleReference = std::size("&#x0010FFF;") - 1;
  std::string decoded_;
  const std::string_view literal_;
  std::string_view clue_;  // the literal's longest part without blanks and characters of markup
  uint8_t clue_kinds_ = 0;
};

Expression& make_own(Assembler& assembler, const ValuePlan& plan) {
  Scene& scene = assembler.scene();
  const auto string = [&](auto function) -> Expression& {
    return assembler.make<OwnString<decltype(function)>>(scene, function);
  };
  const auto number = [&](auto function) -> Expression& {
    return assembler.make<OwnNumber<decltype(function)>>(scene, function);
  };
  const auto truth = [&](auto function) -> Expression& {
    return assembler.make<OwnTruth<decltype(function)>>(scene, function);
  };
  const std::string_view name = plan.name, literal = std::get<std::string>(plan.constant);
  if (name == "contains") return assembler.make<Contains>(scene, literal);
  if (name == "equals")
    return truth([&scene, literal](Spot at) { return scene.string_of(at) == literal; });
  if (name == "starts-with") {
    return truth([&scene, literal](Spot at) { return scene.string_of(at).starts_with(literal); });
  }
  if (name == "number" || name == "strict-number") {
    return number([&scene, strict = name != "number"](Spot at) {
      return read_number(scene.runtime, scene.string_of(at), strict);
    });
  }
  if (name == "text-rank") {
    return number([&scene, literal](Spot at) { return text_rank(scene.string_of(at), literal); });
  }
  if (const NumericReading read = find_numeric_reading(name)) {
    return assembler.make<OwnNumeric>(scene, read, literal);
  }
  if (name == "string-length") {
    return number([&scene](Spot at) { return count_characters(scene.string_of(at)); });
  }
  if (name == "position") return number([&scene](Spot) { return scene.position; });
  if (name == "last") return number([&scene](Spot) { return scene.last; });
  if (name == "string") return string([&scene](Spot at) { return scene.string_of(at); });
  if (name == "cell") {
    return string([&scene](Spot at) {
      StartTag tag(*scene.tape, *at.node);
      return at.is_element() && is_nil(tag) ? kNil : scene.string_of(at);
    });
  }
  if (name == "name") return string([&scene](Spot at) { return scene.name_of(at).qualified; });
  if (name == "local-name") return string([&scene](Spot at) { return scene.name_of(at).local; });
  if (name != "namespace-uri") throw std::invalid_argument("unknown function: " + plan.name);
  return string([&scene](Spot at) {
    const Binding* const binding = scene.binding_of(at);
    return binding ? binding->uri : std::string_view();
  });
}

// Operators and functions

std::vector<Expression*> operands_of(Assembler& assembler, const ValuePlan& plan) {
  std::vector<Expression*> operands;
  for (const ValuePlan& each : plan.operands) operands.push_back(&assembler.expression(each));
  return operands;
}

template <class Base>
struct Operation : Base {
  Operation(Assembler& assembler, const ValuePlan& plan)
      : Base(assembler.scene()), plan(plan), operands(operands_of(assembler, plan)) {}
  const ValuePlan& plan;
  const std::vector<Expression*> operands;
};

template <bool kDecisive>
struct Determiner final : Operation<Truth> {
  using Operation::Operation;
  bool truth(Spot context) override {
    for (Expression* each : operands) {
      if (each->truth(context) == kDecisive) return kDecisive;
    }
    return !kDecisive;
  }
};

struct Not final : Operation<Truth> {
  using Operation::Operation;
  bool truth(Spot context) override { return !operands[0]->truth(context); }
};

struct Compare final : Operation<Truth> {
  using Operation::Operation;
  bool truth(Spot context) override {
    const double left = operands[0]->number(context);
    return test(left, constant ? *constant : operands[1]->number(context));
  }
  const Comparator test{plan.name};
  const double* const constant = plan.operands[1].kind == ValuePlan::kConstant
                                     ? std::get_if<double>(&plan.operands[1].constant)
                                     : nullptr;
};

struct Call final : Operation<Expression> {
  using Operation::Operation;
  Value value(Spot context) override {
    for (size_t index = 0; index < operands.size(); ++index)
      arguments[index] = operands[index]->value(context);
    Value result = call_function(scene.runtime, scene.network, plan.name, function, arguments);
    std::ranges::fill(arguments, Value());
    return result;
  }
  const ScalarFunction function = find_function(plan.name);
  std::vector<Value> arguments = std::vector<Value>(operands.size());
};

// The items of a list end with NUL, which XML has not.
struct StringJoin final : Operation<Expression> {
  using Operation::Operation;
  Value value(Spot context) override {
    const Value list = operands[0]->value(context), separator = operands[1]->value(context);
    std::string joined;
    for (std::string_view rest = list.string(); !rest.empty();) {
      const size_t size = rest.find('\0');
      joined.append(rest.substr(0, size));
      rest.remove_prefix(size + 1);
      if (!rest.empty()) joined.append(separator.string());
      scene.spend_on_text(separator.string());
    }
    return scene.runtime.string(joined);
  }
};

// A nested value of a table. Its parts are written into the buffer of the outermost one.
struct Packing : Operation<Expression> {
  using Operation::Operation;
  Value value(Spot context) final {
    packed.truncate(0);
    append_string(context, packed);
    return scene.runtime.string(packed.view());
  }
  Buffer packed;
};

struct PackStruct final : Packing {
  using Packing::Packing;
  void append_string(Spot context, Buffer& out) override {
    for (Expression* field : operands) {
      out.append('\0');
      field->append_string(context, out);
    }
  }
};

struct PackList final : Packing {
  using Packing::Packing;
  void append_string(Spot context, Buffer& out) override {
    out.append('\0');
    operands[0]->append_string(context, out);
    out.append(kListEnd);
  }
};

// Only the network knows which rows come before a second node outside their records.
struct ExpectOne final : Operation<Truth> {
  using Operation::Operation;
  bool truth(Spot context) override {
    if (operands[0]->number(context) > 1) throw TooMuchWork();
    return true;
  }
};

// Whether two sets share a key.
struct Join final : Operation<Truth> {
  using Operation::Operation;
  bool truth(Spot context) override {
    probes.clear();
    operands[0]->add_keys(context, probes);
    if (probes.empty()) return false;
    others.clear();
    operands[1]->add_keys(context, others);
    if (probes.size() > 1) std::ranges::sort(probes, {}, &Value::string);
    const bool meets = std::ranges::any_of(others, [this](const Value& key) {
      return std::ranges::binary_search(probes, key.string(), {}, &Value::string);
    });
    probes.clear();
    others.clear();
    return meets;
  }
  std::vector<Value> probes, others;
};

// Whether two sets have two keys between them.
struct Differ final : Operation<Truth> {
  using Operation::Operation;
  bool truth(Spot context) override {
    keys.clear();
    for (Expression* each : operands) each->add_keys(context, keys);
    const bool differs =
        std::ranges::adjacent_find(keys, std::not_equal_to(), &Value::string) != keys.end();
    keys.clear();
    return differs;
  }
  std::vector<Value> keys;
};

Expression& make_operation(Assembler& assembler, const ValuePlan& plan) {
  const std::string& name = plan.name;
  if (name == "and") return assembler.make<Determiner<false>>(assembler, plan);
  if (name == "or") return assembler.make<Determiner<true>>(assembler, plan);
  if (name == "not") return assembler.make<Not>(assembler, plan);
  if (name == "join") return assembler.make<Join>(assembler, plan);
  if (name == "differ") return assembler.make<Differ>(assembler, plan);
  if (name == "pack-struct") return assembler.make<PackStruct>(assembler, plan);
  if (name == "pack-list") return assembler.make<PackList>(assembler, plan);
  if (name == "expect-one") return assembler.make<ExpectOne>(assembler, plan);
  if (name == "string-join") return assembler.make<StringJoin>(assembler, plan);
  if (name.find_first_not_of("<>=!") == name.npos) return assembler.make<Compare>(assembler, plan);
  return assembler.make<Call>(assembler, plan);
}

// Folds. Each is the end of its own path.

template <class Base>
struct Folding : Base, Link {
  Folding(Assembler& assembler, const ValuePlan& plan)
      : Base(assembler.scene()),
        plan(plan),
        each(assembler.expression(plan.operands[0])),
        path(assembler.path(plan.nodes, *this)) {}
  const ValuePlan& plan;
  Expression& each;
  Link& path;
};

struct Any final : Folding<Truth> {
  using Folding::Folding;
  bool truth(Spot context) override { return path.visit(context); }
  bool visit(Spot spot) override { return each.truth(spot); }
};

struct Count final : Folding<Number> {
  using Folding::Folding;
  double number(Spot context) override {
    count = 0;
    path.visit(context);
    return count;
  }
  bool visit(Spot) override { return ++count == plan.cap; }
  uint32_t count = 0;
};

// A sum that is not yet rounded, like those of the network.
struct Sum final : Folding<Expression> {
  using Folding::Folding;
  Value value(Spot context) override {
    total = Value(0.0);
    path.visit(context);
    return std::move(total);
  }
  bool visit(Spot spot) override {
    add_to_sum(scene.runtime, total, each.value(spot));
    return false;
  }
  Value total;
};

struct Extreme final : Folding<Number> {
  using Folding::Folding;
  double number(Spot context) override {
    extreme = NAN;
    path.visit(context);
    return extreme;
  }
  bool visit(Spot spot) override {
    extreme =
        is_max ? greater_of(extreme, each.number(spot)) : lesser_of(extreme, each.number(spot));
    return false;
  }
  const bool is_max = plan.name == "max";
  double extreme = NAN;
};

struct ExtremeKey final : Folding<Expression> {
  using Folding::Folding;
  Value value(Spot context) override {
    key = empty_of(kind);
    path.visit(context);
    return std::move(key);
  }
  bool visit(Spot spot) override {
    combine_keys(scene.runtime, kind, key, each.value(spot));
    return false;
  }
  const FoldKind kind = plan.name == "least" ? FoldKind::kLeast : FoldKind::kGreatest;
  Value key;
};

struct First final : Folding<Expression> {
  using Folding::Folding;
  Value value(Spot context) override { return path.visit(context) ? each.value(found) : otherwise; }
  bool truth(Spot context) override {
    return path.visit(context) ? each.truth(found) : otherwise.is_true();
  }
  double number(Spot context) override {
    return path.visit(context) ? each.number(found) : otherwise.number();
  }
  void append_string(Spot context, Buffer& out) override {
    path.visit(context) ? each.append_string(found, out) : out.append(otherwise.string());
  }
  void pack(Spot context, Buffer& out) override {
    path.visit(context) ? each.pack(found, out) : pack_value(otherwise, out);
  }
  bool visit(Spot spot) override {
    found = spot;
    return true;
  }
  const Value otherwise = to_value(scene.runtime, plan.constant);
  Spot found;
};

// The fold `first` with a cap: a table's cell, which takes only one node.
struct Only final : Folding<Expression> {
  using Folding::Folding;
  Value value(Spot context) override {
    if (has_several(context)) return scene.runtime.string(kSeveral);
    return found ? each.value(found) : otherwise;
  }
  void append_string(Spot context, Buffer& out) override {
    if (has_several(context)) return out.append(kSeveral);
    found ? each.append_string(found, out) : out.append(otherwise.string());
  }
  void pack(Spot context, Buffer& out) override {
    if (has_several(context)) return append_cell(out, kSeveral);
    found ? each.pack(found, out) : pack_value(otherwise, out);
  }
  bool has_several(Spot context) {
    found = {};
    return path.visit(context);
  }
  bool visit(Spot spot) override { return bool(std::exchange(found, spot)); }
  const Value otherwise = to_value(scene.runtime, plan.constant);
  Spot found;
};

// The values of the nodes as one string, in which each item ends with NUL.
struct List final : Folding<Expression> {
  using Folding::Folding;
  Value value(Spot context) override {
    own.truncate(0);
    append_string(context, own);
    return own.size() ? scene.runtime.string(own.view()) : otherwise;
  }
  void append_string(Spot context, Buffer& out) override {
    items = &out;
    path.visit(context);
  }
  bool visit(Spot spot) override {
    each.append_string(spot, *items);
    items->append('\0');
    return false;
  }
  const Value otherwise = to_value(scene.runtime, plan.constant);
  Buffer own;
  Buffer* items = nullptr;
};

struct Set final : Folding<Expression> {
  using Folding::Folding;
  Value value(Spot) override { throw std::logic_error("a set is only read key by key"); }
  void add_keys(Spot context, std::vector<Value>& added) override {
    keys = &added;
    path.visit(context);
  }
  bool visit(Spot spot) override {
    scene.spend(2);
    each.add_keys(spot, *keys);
    return false;
  }
  std::vector<Value>* keys = nullptr;
};

Expression& make_folding(Assembler& assembler, const ValuePlan& plan) {
  const std::string& name = plan.name;
  if (name == "any") return assembler.make<Any>(assembler, plan);
  if (name == "count") return assembler.make<Count>(assembler, plan);
  if (name == "sum") return assembler.make<Sum>(assembler, plan);
  if (name == "first" && plan.cap) return assembler.make<Only>(assembler, plan);
  if (name == "first") return assembler.make<First>(assembler, plan);
  if (name == "list") return assembler.make<List>(assembler, plan);
  if (name == "set") return assembler.make<Set>(assembler, plan);
  if (name == "greatest" || name == "least") return assembler.make<ExtremeKey>(assembler, plan);
  return assembler.make<Extreme>(assembler, plan);
}

}  // namespace

Expression& Assembler::expression(const ValuePlan& plan) {
  switch (plan.kind) {
    case ValuePlan::kConstant:
      return make<Constant>(scene_, plan.constant);
    case ValuePlan::kOwn:
      return make_own(*this, plan);
    case ValuePlan::kApply:
      return make_operation(*this, plan);
    default:
      return make_folding(*this, plan);
  }
}

}  // namespace spex
