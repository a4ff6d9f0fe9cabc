#include "futures/folds.hpp"

#include "futures/exact_sum.hpp"
#include "futures/sets.hpp"

namespace spex {

namespace {

// A part of a sum whose condition and value are both open. It goes back to the sum when either is
// known, so that it can merge there with others under the same condition.
class Term : public Future {
 public:
  Term(Runtime& runtime, const Value& condition, const Value& part)
      : Future(runtime, Type::kTerm), condition_(condition), part_(part) {
    listen(condition);
    listen(part);
  }
  void hear(Edge&) override {
    if (first_listener) {
      const Ref<Fold> sum = static_cast<Fold*>(first_listener->listener);
      sum->add(condition_, part_);
    }
    condition_ = part_ = {};
    settle(Value(0.0));
  }

 private:
  Value condition_, part_;
};

// A sum that no double holds exactly. It is changed only while it has one owner.
class LongSum final : public Object {
 public:
  using Object::Object;
  ~LongSum() override { hold(-int64_t(exact.extra_bytes())); }

  void add(const Value& part) {
    hold(-int64_t(exact.extra_bytes()));
    part.is_number() ? exact.add(part.number()) : exact.add(part.as<LongSum>().exact);
    hold(exact.extra_bytes());
  }

  ExactSum exact;
};

}  // namespace

void add_to_sum(Runtime& runtime, Value& sum, const Value& part) {
  if (sum.is_number() && part.is_number()) {
    const double left = sum.number(), right = part.number(), both = left + right;
    if (rounding_error(left, right, both) == 0 || !std::isfinite(left) || !std::isfinite(right)) {
      sum = Value(both);
      return;
    }
  }
  if (sum.is_number() || sum.as<LongSum>().references > 1) {
    const Ref<LongSum> copy = runtime.make<LongSum>();
    copy->add(sum);
    sum = copy;
  }
  sum.as<LongSum>().add(part);
}

double mean_of(const Value& sum, uint64_t count) {
  if (sum.is_number()) return (0.0 + sum.number()) / count;
  const ExactSum& exact = sum.as<LongSum>().exact;
  return count == 1 ? exact.rounded() : exact.mean(count);
}

void combine_keys(Runtime& runtime, FoldKind kind, Value& total, const Value& part) {
  if (!part.is_string()) return;
  const KeyHalves held = halves(total.is_string() ? total.string() : std::string_view());
  const KeyHalves offered = halves(part.string());
  KeyHalves best = held;
  for (const int half : {0, 1}) {
    const std::string_view mine = held[half], other = offered[half];
    const bool is_better = kind == FoldKind::kLeast ? other < mine : other > mine;
    if (!other.empty() && (mine.empty() || is_better)) best[half] = other;
  }
  if (best == held) return;
  total = best == offered ? part : runtime.string(std::string(best[0]).append(best[1]));
}

Entry::~Entry() {
  if (!chosen.is_none()) chosen.as<Fold>().close();
}

void Fold::add_slowly(const Value& annotation, const Value& value, uint64_t ordinal) {
  const Value &condition = resolve(annotation), &part = resolve(value);
  if (settled || condition.is_false()) return;
  if (condition.is_future()) {
    if (!part.is(empty_of(spec.kind))) wait_for_condition(condition, part, ordinal);
  } else if (part.is_future()) {
    wait_for_part(part, ordinal);
  } else {
    take(part, ordinal);
  }
  if (!settled) check();
}

void Fold::take(const Value& part, uint64_t) { combine(runtime, spec.kind, total, part); }

void Fold::wait_for_part(const Value& part, uint64_t ordinal) {
  const auto is_mine = [this](const Edge& edge) { return edge.listener == this; };
  if (spec.kind == FoldKind::kAny && part.as<Future>().find_recent(is_mine)) return;
  listen(part).ordinal = ordinal;
}

void Fold::wait_for_condition(const Value& condition, const Value& part, uint64_t ordinal) {
  if (part.is_future() && (spec.kind == FoldKind::kCount || spec.kind == FoldKind::kSum)) {
    listen(runtime.make<Term>(condition, part));
  } else if (part.is_future() || spec.kind == FoldKind::kAny || spec.kind >= FoldKind::kSet) {
    wait_for_part(gate(condition, part, empty_of(spec.kind)), ordinal);
  } else if (Edge* const same = condition.as<Future>().find_recent([this](const Edge& edge) {
               return edge.listener == this && !edge.payload.is_none();
             })) {
    combine(runtime, spec.kind, same->payload, part);  // a multiplicity, not a list
    same->ordinal = std::min(same->ordinal, ordinal);
  } else {
    Edge& edge = listen(condition);
    edge.payload = part;
    edge.ordinal = ordinal;
  }
}

void Fold::hear(Edge& edge) {
  if (edge.payload.is_none()) {
    add(Value(true), edge.source, edge.ordinal);
  } else {
    add(edge.source, edge.payload, edge.ordinal);
    if (!settled) check();
  }
}

bool Fold::is_decided() const {
  if (spec.kind == FoldKind::kAny) return total.is_true();
  if (spec.kind == FoldKind::kCount) return spec.cap && total.number() >= spec.cap;
  if (spec.kind != FoldKind::kFirst || !spec.forward || total.is_none()) return false;
  for (const Edge* edge = first_input; edge; edge = edge->next_input) {
    if (edge->ordinal <= total.as<Entry>().ordinal) return false;
  }
  return true;
}

bool Fold::equals_part(const Edge& edge) const {
  return total.is(empty_of(spec.kind)) && !edge.source.is_a(Type::kTerm);
}

void Fold::check() {
  if (is_decided() || (closed_ && !first_input)) return finish();
  if (closed_ && !first_input->next_input && first_input->payload.is_none() &&
      equals_part(*first_input)) {
    merge_into(first_input->source);
  }
}

Bounded::Bounded(Runtime& runtime, FoldSpec spec)
    : Fold(runtime, spec,
           spec.kind == FoldKind::kCount ? Type::kCount
           : spec.kind == FoldKind::kMax ? Type::kMax
                                         : Type::kMin) {}

void Bounded::take(const Value& part, uint64_t) {
  const Value before = total;
  combine(runtime, spec.kind, total, part);
  if (!total.is(before) && (has_followers() || alarms_)) runtime.announce(this, false);
}

void Bounded::wait_for_part(const Value& part, uint64_t) {
  const bool follows = spec.rising && part.is_a(type);
  Edge& edge = listen(part, follows);
  if (follows) hear_progress(edge);
}

void Bounded::hear_progress(Edge& edge) {
  double news = edge.source.as<Bounded>().total.number();
  if (type == Type::kCount) news -= std::exchange(edge.seen, news);
  add(Value(true), Value(news));
}

void Bounded::hear(Edge& edge) {
  if (edge.seen) total = Value(total.number() - edge.seen);  // The whole part is added next.
  Fold::hear(edge);
}

bool Bounded::equals_part(const Edge& edge) const {
  return Fold::equals_part(edge) || (type != Type::kCount && edge.source.is_a(type) &&
                                     edge.source.as<Bounded>().total.is(total));
}

void Bounded::announce_progress() {
  Fold::announce_progress();
  if (!alarms_ || std::isnan(total.number())) return;
  std::vector<Ref<Listener>> due;
  const auto end = alarms_->upper_bound(sign() * total.number());
  for (auto alarm = alarms_->begin(); alarm != end; ++alarm) due.emplace_back(alarm->second);
  for (const Ref<Listener>& listener : due) {
    if (listener->first_input) listener->hear_progress(*listener->first_input);
  }
}

Ref<Fold> make_fold(Runtime& runtime, FoldSpec spec) {
  switch (spec.kind) {
    case FoldKind::kCount:
    case FoldKind::kMax:
    case FoldKind::kMin:
      return runtime.make<Bounded>(spec);
    case FoldKind::kSet:
    case FoldKind::kTimeline:
      return runtime.make<Bag>(spec);
    default:
      return runtime.make<Fold>(spec);
  }
}

}  // namespace spex
