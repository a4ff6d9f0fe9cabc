#include "futures/sets.hpp"

#include <algorithm>

namespace spex {

namespace {

constexpr size_t kLargestUnhashed = 8;

bool same_member(const Value& left, const Value& right) {
  return left.is_string() ? left.string() == right.string()
                          : left.as<Entry>().ordinal == right.as<Entry>().ordinal;
}

size_t hash_of(const Value& member) {
  if (member.is_string()) return std::hash<std::string_view>()(member.string());
  return member.as<Entry>().ordinal * 0x9E3779B97F4A7C15 >> 32;
}

const Table* table_of(const Value& set) {
  if (set.is_a(Object::Type::kMembers)) return set.as<Members>().table.get();
  return set.is_a(Object::Type::kBag) ? set.as<Bag>().table.get() : nullptr;
}

}  // namespace

size_t Table::slot_for(const Value& member) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = hash_of(member) & mask;
  while (slots_[slot] && !same_member(rows_[slots_[slot] - 1].member, member)) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

size_t Table::find(const Value& member) const {
  if (!slots_.empty()) {
    const uint32_t found = slots_[slot_for(member)];
    return found ? found - 1 : size();
  }
  size_t place = 0;
  while (place < size() && !same_member(rows_[place].member, member)) ++place;
  return place;
}

void Table::insert(const Value& member, uint64_t stamp) {
  if (const size_t place = find(member); place < size()) {
    rows_[place].stamp = std::max(rows_[place].stamp, stamp);
    return;
  }
  if (rows_.empty()) rows_.reserve(4);
  rows_.push_back({member, stamp});
  if (runtime.meter) [[unlikely]] {
    // A shared table counts for the transducer that makes it grow.
    hold(-int64_t(counted_bytes_));
    runtime.transfer(*this, runtime.account);
    hold(counted_bytes_);
    if (member.is_string()) runtime.transfer(member.as<String>(), account);
  }
  if (size() > kLargestUnhashed) {
    const bool grows = 2 * size() > slots_.size();
    if (grows) slots_.assign(std::bit_ceil(4 * size() - 4), 0);
    for (size_t place = grows ? 0 : size() - 1; place < size(); ++place) {
      slots_[slot_for(rows_[place].member)] = place + 1;
    }
  }
  const size_t bytes = rows_.capacity() * sizeof(Row) + slots_.size() * sizeof(uint32_t);
  hold(bytes - std::exchange(counted_bytes_, bytes));
}

size_t size_of(const Value& set) {
  if (set.is_a(Object::Type::kMembers)) return set.as<Members>().size;
  if (const Table* table = table_of(set)) return table->size();
  return !set.is_none() && !set.is_future();
}

const Value& member_of(const Value& set, size_t place) {
  const Table* const table = table_of(set);
  return table ? table->member(place) : set;
}

std::vector<Ref<Entry>> in_document_order(const Value& set) {
  std::vector<Ref<Entry>> entries;
  for (size_t place = 0; place < size_of(set); ++place) {
    entries.emplace_back(&member_of(set, place).as<Entry>());
  }
  std::sort(entries.begin(), entries.end(),
            [](const auto& left, const auto& right) { return left->ordinal < right->ordinal; });
  return entries;
}

Value extended(Runtime& runtime, const Value& older, const Value& newer) {
  if (older.is_none() || newer.is_none()) return older.is_none() ? newer : older;
  const Table* const shared = table_of(older);
  const bool is_first = shared && shared->size() == size_of(older);
  Ref<Table> table = is_first ? older.as<Members>().table : runtime.make<Table>();
  for (const Value* set : {&older, &newer}) {
    if (is_first && set == &older) continue;
    for (size_t place = 0; place < size_of(*set); ++place) table->insert(member_of(*set, place));
  }
  if (is_first && table->size() == size_of(older)) return older;
  return runtime.make<Members>(std::move(table));
}

// Whether an open set will get a member. Probes for one string form a list, the newest first.
class Probe : public Future {
 public:
  Probe(Runtime& runtime, Bag& bag, const Value& member, Tail* tail)
      : Future(runtime), tail(tail), bag_(&bag), member_(member) {
    if (!bag.probes) bag.probes = std::make_unique<std::unordered_map<std::string_view, Probe*>>();
    const auto [entry, is_new] = bag.probes->try_emplace(member.string(), this);
    if (!is_new) {
      older = std::exchange(entry->second, this);
      older->newer_ = this;
      member_ = older->member_;  // The key must outlive the probe that brought it.
    }
    hold(kMapEntryBytes);
  }
  ~Probe() override { withdraw(); }

  void answer(Value found) {
    withdraw();
    settle(std::move(found));
  }
  const Value& member() const { return member_; }

  const Ref<Tail> tail;
  Probe* older = nullptr;

 private:
  static constexpr int64_t kMapEntryBytes = 56;

  void withdraw() {
    if (!bag_) return;
    if (older) older->newer_ = newer_;
    if (newer_) {
      newer_->older = older;
    } else if (older) {
      bag_->probes->at(member_.string()) = older;
    } else {
      bag_->probes->erase(member_.string());
    }
    hold(-kMapEntryBytes);
    bag_ = {};
  }

  Ref<Bag> bag_;
  Value member_;
  Probe* newer_ = nullptr;
};

void Bag::insert(const Value& part, size_t start, uint64_t stamp) {
  const size_t end = size_of(part);
  if (start == end) return;
  if (!table) {
    table = runtime.make<Table>();
    total = member_of(part, start);
  }
  for (size_t place = start; place < end; ++place) {
    const Value& member = member_of(part, place);
    table->insert(member, stamp);
    if (!probes || !member.is_string()) continue;
    const auto found = probes->find(member.string());
    for (Probe* next = found == probes->end() ? nullptr : found->second; next;) {
      Probe& probe = *std::exchange(next, next->older);
      if (!probe.tail || probe.tail->start < stamp) probe.answer(Value(true));
    }
  }
  if (has_followers()) runtime.announce(this, false);
}

void Bag::wait_for_part(const Value& part, uint64_t ordinal) {
  Edge& edge = listen(part, true);
  edge.ordinal = ordinal;
  edge.seen = size_of(part);
  insert(part, 0, ordinal);
}

void Bag::hear_progress(Edge& edge) {
  insert(edge.source, std::exchange(edge.seen, size_of(edge.source)), edge.ordinal);
  check();
}

void Bag::hear(Edge& edge) {
  if (!edge.seen) return Fold::hear(edge);
  hear_progress(edge);  // A bag that has members settles to its own table.
}

bool Bag::equals_part(const Edge&) const {
  return !table && (!probes || probes->empty()) && spec.kind != FoldKind::kTimeline;
}

void Bag::finish() {
  while (probes && !probes->empty()) probes->begin()->second->answer(Value(false));
  settle(table && table->size() > 1 ? Value(runtime.make<Members>(table)) : total);
}

namespace {

Value contains(const Value& annotation, const Value& member);

// A probe into a future that is not yet a set that can be asked.
class LateProbe : public Future {
 public:
  LateProbe(Runtime& runtime, const Value& set, const Value& member) : Future(runtime) {
    listen(set).payload = member;
  }
  void hear(Edge& edge) override { settle(contains(edge.source, edge.payload)); }
};

Value contains(const Value& annotation, const Value& member) {
  const Value& set = resolve(annotation);
  if (set.is_none() || set.is_string()) return Value(set.is_string() && same_member(set, member));
  Runtime& runtime = set.as<Object>().runtime;
  if (set.is_a(Object::Type::kMembers)) return Value(table_of(set)->find(member) < size_of(set));
  Tail* const tail = set.is_a(Object::Type::kTail) ? &set.as<Tail>() : nullptr;
  if (!tail && !set.is_a(Object::Type::kBag)) return runtime.make<LateProbe>(set, member);

  Bag& bag = tail ? *tail->timeline : set.as<Bag>();
  if (bag.table) {
    const size_t place = bag.table->find(member);
    if (place < bag.table->size() && (!tail || bag.table->stamp(place) > tail->start)) {
      return Value(true);
    }
  }
  if (bag.settled) return Value(false);
  if (bag.probes && !tail) {
    if (const auto twin = bag.probes->find(member.string()); twin != bag.probes->end()) {
      return Ref(twin->second);
    }
  }
  return runtime.make<Probe>(bag, member, tail);
}

class Spread : public Feeder {
 public:
  Spread(Runtime& runtime, Value set, Ref<Fold> fold, std::function<Value(const Value&)> each)
      : Feeder(runtime), set_(std::move(set)), fold_(std::move(fold)), each_(std::move(each)) {}

  void follow() {
    stop_waiting();
    resolve_in_place(set_);
    feed();
    if (set_.is_future() && fold_->is_wanted()) return wait(set_, true);
    fold_->close();
  }
  void hear(Edge&) override { follow(); }
  void hear_progress(Edge&) override {
    feed();
    if (!fold_->is_wanted()) stop_waiting();
  }

 private:
  void feed() {
    while (cursor_ < size_of(set_) && !fold_->settled) {
      fold_->add(Value(true), each_(member_of(set_, cursor_++)));
    }
  }

  Value set_;
  const Ref<Fold> fold_;
  const std::function<Value(const Value&)> each_;
  size_t cursor_ = 0;  // stays valid: a bag settles to its own table, or gives way while empty
};

}  // namespace

void Bag::give_way(const Value& twin) {
  while (probes && !probes->empty()) {
    Probe& probe = *probes->begin()->second;
    probe.answer(contains(twin, probe.member()));
  }
  settle(twin);
}

void spread(const Value& set, Ref<Fold> fold, std::function<Value(const Value&)> each) {
  Runtime& runtime = fold->runtime;
  runtime.make<Spread>(set, std::move(fold), std::move(each))->follow();
}

Value join(Runtime& runtime, const Value& probes, const Value& hashed) {
  if (resolve(probes).is_none() || resolve(hashed).is_none()) return Value(false);
  if (resolve(probes).is_string()) return contains(hashed, resolve(probes));
  const Ref<Fold> found = make_fold(runtime, {});
  spread(probes, found, [hashed](const Value& member) { return contains(hashed, member); });
  return found;
}

}  // namespace spex
