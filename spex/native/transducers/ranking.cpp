#include "transducers/ranking.hpp"

namespace spex {

Ranking::Ranking(Runtime& runtime, std::span<const Stage> stages,
                 std::span<Transducer* const> predicates, bool choosing, Value target)
    : Feeder(runtime), stage_(stages[0]), predicate_(predicates[0]), choosing_(choosing) {
  if (stage_.needs_last) last_ = make_fold(runtime, {FoldKind::kCount});
  if (stages.size() == 1) {
    this->target = std::move(target);
  } else {
    next_ = runtime.make<Ranking>(stages.subspan(1), predicates.subspan(1), choosing,
                                  std::move(target));
  }
}

bool Ranking::is_wanted() const {
  if (done || next_) return !done && next_->is_wanted();
  return choosing_ ? !resolve(target).is_false() : target.as<Future>().is_wanted();
}

void Ranking::offer(const Item& item) {
  const Value& condition = resolve(item.condition);
  if (done || condition.is_false()) return;
  if (queue_.empty() && condition.is_true()) return is_wanted() ? place(item.entry) : finish();
  if (queue_.empty()) wait(condition);
  const size_t capacity = queue_.capacity();
  queue_.push_back(item);
  hold((queue_.capacity() - capacity) * sizeof(Item));
}

void Ranking::hear(Edge&) {
  stop_waiting();
  while (front_ < queue_.size() && is_wanted()) {
    if (const Value& condition = resolve(queue_[front_].condition); condition.is_future()) {
      wait(condition);
      if (2 * front_ > queue_.size()) {
        queue_.erase(queue_.begin(), queue_.begin() + std::exchange(front_, 0));
      }
      return;
    }
    const Item item = std::move(queue_[front_++]);
    if (resolve(item.condition).is_true()) place(item.entry);
  }
  queue_.clear();
  front_ = 0;
  if (closed_ || !is_wanted()) finish();
}

void Ranking::place(const Ref<Entry>& entry) {
  ++position_;
  if (last_) last_->add(Value(true), Value(1.0));
  const std::span<const Value> slots = *entry->slots;
  const Place place{choosing_ ? slots : slots.subspan(2), double(position_), last_};
  Node focus{};
  focus.place = &place;
  const Value passes = predicate_ ? predicate_->read(focus) : Value(true);
  if (passes.is_false()) {
    // Nothing to add.
  } else if (next_) {
    next_->offer({passes, entry});
  } else if (choosing_) {
    entry->chosen.as<Fold>().add(passes, target);
  } else {
    target.as<Fold>().add(both(passes, slots[0]), slots[1], entry->ordinal);
  }
  if (position_ == stage_.limit) finish();
}

void Ranking::finish() {
  if (std::exchange(done, true)) return;
  if (last_) last_->close();
  if (next_) {
    next_->close();
  } else if (!choosing_) {
    target.as<Fold>().close();
  }
}

}  // namespace spex
