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
    return combine(kind, left, right);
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

namespace {

std::map<std::string, Kind::Maker>& added_kinds() {
  static std::map<std::string, Kind::Maker> kinds;
  return kinds;
}

TransducerPointer make_transducer(Stream& stream, const TransducerSpec& spec) {
  if (const auto added = added_kinds().find(spec.kind); added != added_kinds().end()) {
    return added->second(stream, spec);
  }
  for (const auto make : {make_operator, make_register, make_tag_gatherer, make_gatherer,
                          make_last_child, make_ranker, make_reader, make_id_transducer}) {
    if (TransducerPointer made = make(stream, spec)) return made;
  }
  throw std::invalid_argument("unknown transducer: " + spec.kind + " " + spec.name);
}

// The input that a transducer merely passes on, such as a scope around a branch's predicate.
std::optional<int> passed_on(const TransducerSpec& spec) {
  if (spec.kind != "scope") return std::nullopt;
  if (spec.inputs[0] == kAlways) return spec.inputs[1];
  return spec.inputs[1] == kAlways ? std::optional(spec.inputs[0]) : std::nullopt;
}

bool is_test(const TransducerSpec& spec) {
  return spec.kind == "test" || (spec.kind == "step" && spec.instant);
}

// Whether names alone show that a transducer is true at every node that matches the pattern.
bool is_true_at(const Network& network, int index, int pattern, int depth = 3) {
  if (index == kAlways || pattern == kNowhere) return true;
  const TransducerSpec& spec = network.transducers[index];
  if (!is_test(spec)) return false;
  if (pattern == spec.guard || pattern == spec.own) return true;
  const Pattern& narrower = network.patterns[pattern];
  return depth > 0 && (narrower.kind == Pattern::kTest || narrower.kind == Pattern::kUnion) &&
         std::ranges::all_of(narrower.operands, [&](int operand) {
           return is_true_at(network, index, operand, depth - 1);
         });
}

// A step or an output asks its condition only at the nodes that it watches, so a test that these
// all pass need not be made.
int condition_of(const Network& network, const TransducerSpec& spec) {
  const int index = spec.inputs[0];
  if (index == kAlways || (spec.kind != "out" && spec.kind != "step" && spec.kind != "gather")) {
    return index;
  }
  const auto always_holds = [&](int test) {
    return is_true_at(network, test, spec.watch) && is_true_at(network, test, spec.own);
  };
  const TransducerSpec& condition = network.transducers[index];
  if (condition.kind == "scope" && always_holds(condition.inputs[0])) return condition.inputs[1];
  return always_holds(index) ? kAlways : index;
}

}  // namespace

Kind::Kind(const char* name, Maker make) { added_kinds()[name] = make; }

std::vector<TransducerPointer> make_transducers(Stream& stream) {
  const std::vector<TransducerSpec>& specs = stream.network.transducers;
  std::vector<TransducerPointer> made;
  for (const TransducerSpec& spec : specs) made.push_back(make_transducer(stream, spec));
  std::vector<int> readers(specs.size());
  const auto source = [&](int index, int reads) -> Transducer* {
    while (index != kAlways && passed_on(specs[index])) index = *passed_on(specs[index]);
    if (index == kAlways) return nullptr;
    const bool is_cheap = specs[index].kind == "constant" || is_test(specs[index]);
    made[index]->is_shared |= (readers[index] += reads) > 1 && !is_cheap;
    return made[index].get();
  };
  // Readers come after their inputs, so going back tells in time which scopes nobody reads.
  for (size_t index = specs.size(); index-- > 0;) {
    const TransducerSpec& spec = specs[index];
    const bool is_idle = spec.kind == "scope" ? !readers[index] : is_test(spec);
    const int reads = is_idle ? 0 : spec.own ? 2 : 1;
    Transducer& reader = *made[index];
    for (const int input : spec.inputs) {
      reader.inputs.push_back(
          source(reader.inputs.empty() ? condition_of(stream.network, spec) : input, reads));
    }
    for (const Stage& stage : spec.stages) reader.predicates.push_back(source(stage.predicate, 1));
  }
  return made;
}

}  // namespace spex
