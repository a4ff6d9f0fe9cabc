#include "transducers/transducer.hpp"

#include <algorithm>
#include <stdexcept>

namespace spex {

Value Transducer::merged(const Value& first, const Value& second) const {
  const Value &left = resolve(first), &right = resolve(second);
  if (left.is(empty) || right.is(empty)) return left.is(empty) ? right : left;
  const FoldKind kind = spec.fold.kind;
  if (kind == FoldKind::kAny) return either(left, right);
  if (!left.is_future() && !right.is_future() && kind < FoldKind::kSet) {
    Value both = left;
    combine(runtime, kind, both, right);
    return both;
  }
  FoldSpec unordered = spec.fold;
  unordered.forward = false;
  const Ref<Fold> fold = make_fold(runtime, unordered);
  fold->add(Value(true), left);
  fold->add(Value(true), right);
  fold->close();
  return resolve(fold);
}

bool matches_only(const Pattern& pattern, int kinds) {
  return pattern.kind == Pattern::kTest &&
         std::ranges::none_of(pattern.tests,
                              [&](const NodeTest& test) { return test.kinds & ~kinds; });
}

Value Transducer::read_shared(const Node& node) {
  if (annotated_ != node.ordinal) remember(node, annotate(node));
  return resolve(annotation_);
}

Value Transducer::read_metered(const Node& node) {
  const Account reader = std::exchange(runtime.account, account);
  runtime.meter->note_work(account);
  Value value = is_shared && !node.place ? read_shared(node) : annotate(node);
  resolve_in_place(value);
  runtime.account = reader;
  return value;
}

void NodeStream::meter_stack(const Transducer& transducer, int change) {
  runtime.meter->note_stack(transducer.account, change);
}

namespace {

std::map<std::string, Kind::Maker>& added_kinds() {
  static std::map<std::string, Kind::Maker> kinds;
  return kinds;
}

TransducerPointer make_axis(NodeStream& stream, const TransducerSpec& spec) {
  const AxisSpec& axis = spec.as<AxisSpec>();
  if (axis.instant) return (axis.guard ? make_exact_step : make_tag_gatherer)(stream, spec);
  TransducerPointer made = make_register(stream, spec);
  return made ? std::move(made) : make_gatherer(stream, spec);
}

const Kind kStep("step", make_axis), kGather("gather", make_axis);

}  // namespace

Kind::Kind(const char* name, Maker make) { added_kinds()[name] = make; }

TransducerPointer make_transducer(NodeStream& stream, const TransducerSpec& spec) {
  const auto maker = added_kinds().find(spec.kind);
  if (maker == added_kinds().end()) throw std::invalid_argument("unknown transducer: " + spec.kind);
  return maker->second(stream, spec);
}

std::vector<TransducerPointer> make_transducers(NodeStream& stream) {
  std::vector<TransducerPointer> made;
  const auto source = [&](int index) { return index == kAlways ? nullptr : made[index].get(); };
  for (const TransducerSpec& spec : stream.network.transducers) {
    stream.runtime.account = Account(std::min<size_t>(made.size(), UINT16_MAX));
    Transducer& reader = *made.emplace_back(make_transducer(stream, spec));
    for (const int input : spec.inputs) reader.inputs.push_back(source(input));
    for (const int predicate : spec.predicates) reader.predicates.push_back(source(predicate));
  }
  return made;
}

}  // namespace spex
