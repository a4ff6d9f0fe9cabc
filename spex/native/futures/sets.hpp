// Sets of strings or entries, for joins and for the node-sets that must be held.
//
// A settled set is none, a single member, or Members. An open one is a Bag.
#pragma once

#include <unordered_map>

#include "futures/folds.hpp"

namespace spex {

// Distinct members in order of arrival. It only grows, so every prefix stays valid.
class Table : public Object {
 public:
  using Object::Object;
  ~Table() override { hold(-int64_t(counted_bytes_)); }

  size_t size() const { return rows_.size(); }
  const Value& member(size_t place) const { return rows_[place].member; }
  uint64_t stamp(size_t place) const { return rows_[place].stamp; }
  size_t find(const Value& member) const;  // size() if it is absent
  void insert(const Value& member, uint64_t stamp = 0);

 private:
  struct Row {
    Value member;
    uint64_t stamp;  // the last node that brought the member
  };
  size_t slot_for(const Value& member) const;

  std::vector<Row> rows_;
  std::vector<uint32_t> slots_;  // open addressing, holding a place plus one; none while small
  size_t counted_bytes_ = 0;
};

// What a table holds now.
class Members : public Object {
 public:
  Members(Runtime& runtime, Ref<Table> table)
      : Object(runtime, Type::kMembers), size(table->size()), table(std::move(table)) {}
  const size_t size;
  const Ref<Table> table;
};

class Probe;

class Bag : public Fold {
 public:
  Bag(Runtime& runtime, FoldSpec spec) : Fold(runtime, spec, Type::kBag) {}

  void give_way(const Value& twin) override;
  void hear(Edge& edge) override;
  void hear_progress(Edge& edge) override;

  Ref<Table> table;  // from the first member on; `total` is that member, to show that there is one
  // The newest probe for each string. The key lies in a probe's own member.
  std::unique_ptr<std::unordered_map<std::string_view, Probe*>> probes;

 private:
  void take(const Value& part, uint64_t ordinal) override { insert(part, 0, ordinal); }
  void insert(const Value& part, size_t start, uint64_t stamp);
  void wait_for_part(const Value& part, uint64_t ordinal) override;
  bool is_decided() const override { return spec.cap && table && table->size() >= spec.cap; }
  bool equals_part(const Edge& edge) const override;
  void finish() override;
};

// The members that a timeline gets from nodes after `start`.
class Tail : public Object {
 public:
  Tail(Runtime& runtime, Ref<Bag> timeline)
      : Object(runtime, Type::kTail), timeline(std::move(timeline)) {}
  const Ref<Bag> timeline;
  uint64_t start = UINT64_MAX;  // until the context node ends
};

// The members so far. A future other than a bag has none yet.
size_t size_of(const Value& set);
const Value& member_of(const Value& set, size_t place);
std::vector<Ref<Entry>> in_document_order(const Value& set);

// The union of two settled sets. It shares the older one's table if it is the first to ask.
Value extended(Runtime& runtime, const Value& older, const Value& newer);

// Whether two sets share a member.
Value join(Runtime& runtime, const Value& probes, const Value& hashed);

// Adds each(member) to a fold for each member of a set, as they arrive, and then closes the fold.
void spread(const Value& set, Ref<Fold> fold, std::function<Value(const Value&)> each);

}  // namespace spex
