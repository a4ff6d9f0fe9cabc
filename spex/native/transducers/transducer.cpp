#include "transducers/transducer.hpp"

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

namespace {

std::map<std::string, Kind::Maker>& added_kinds() {
  static std::map<std::string, Kind::Maker> kinds;
  return kinds;
}

TransducerPointer make_transducer(Stream& stream, const TransducerSpec& spec) {
  if (const auto added = added_kinds().find(spec.kind); added != added_kinds().end()) {
    return added->second(stream, spec);
  }
  for (const auto make : {make_operator, make_register, make_gatherer, make_ranker, make_reader,
                          make_id_transducer}) {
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

}  // namespace

Kind::Kind(const char* name, Maker make) { added_kinds()[name] = make; }

std::vector<TransducerPointer> make_transducers(Stream& stream) {
  const std::vector<TransducerSpec>& specs = stream.network.transducers;
  std::vector<TransducerPointer> made;
  std::vector<int> readers(specs.size());
  const auto source = [&](int index, int reads) -> Transducer* {
    while (index != kAlways && passed_on(specs[index])) index = *passed_on(specs[index]);
    if (index == kAlways) return nullptr;
    made[index]->is_shared |= (readers[index] += reads) > 1;
    return made[index].get();
  };
  for (const TransducerSpec& spec : specs) {
    made.push_back(make_transducer(stream, spec));
    const int reads = passed_on(spec) || (spec.instant && spec.kind == "step") ? 0
                      : spec.own                                               ? 2
                                                                               : 1;
    for (const int index : spec.inputs) made.back()->inputs.push_back(source(index, reads));
    for (const Stage& stage : spec.stages) {
      made.back()->predicates.push_back(source(stage.predicate, 1));
    }
  }
  return made;
}

}  // namespace spex
