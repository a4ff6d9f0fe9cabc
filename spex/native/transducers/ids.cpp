// id(): an axis that leads from strings to elements, before or after the current token.
#include "engine/specs.hpp"
#include "transducers/functions.hpp"
#include "transducers/transducer.hpp"

namespace spex {

namespace {

// The IDs that an element is the first to bear.
class Identifiers final : public Transducer {
 public:
  Identifiers(NodeStream& stream, const TransducerSpec& spec) : Transducer(stream, spec) {
    is_shared = true;  // `start` leaves the annotation.
    if (const auto& words = spec.as<IdentifiersSpec>().wanted) {
      wanted_ = runtime.make<Table>();
      for_each_word(*words, [&](std::string_view word) { wanted_->insert(runtime.string(word)); });
    }
  }

  void start(const Node& node) override {
    Value own;
    for (size_t index = 0; index < node.tag->attribute_count(); ++index) {
      if (!node.tag->attribute_is_id(index)) continue;
      const Value id = runtime.string(node.tag->attribute_value(index));
      if (wanted_ && wanted_->find(id) == wanted_->size()) continue;
      const size_t before = seen_->size();
      seen_->insert(id);
      if (seen_->size() > before) own = extended(runtime, own, id);
    }
    if (!own.is_none()) remember(node, std::move(own));
  }
  Value annotate(const Node&) override { return {}; }
  void reset() override { seen_ = runtime.make<Table>(); }

 private:
  Ref<Table> wanted_, seen_ = runtime.make<Table>();
};

// Keeps what the rest of the path gives at each element that has an ID.
class ById final : public Transducer {
 public:
  ById(NodeStream& stream, const TransducerSpec& spec) : Transducer(stream, spec) {}

  void start(const Node& node) override {
    const Value ids = input(2, node);
    if (ids.is_none()) return;
    const Value given = part(node);
    for (size_t place = 0; place < size_of(ids); ++place) {
      Value& slot = part_for(member_of(ids, place), false);
      if (slot.is_future()) slot.as<Future>().settle(given);
      slot = given;
    }
  }

  void end(uint32_t) override {
    is_complete_ = true;
    for (const Ref<Future>& promise : std::exchange(promises_, {})) {
      if (!promise->settled) promise->settle(empty);
    }
  }

  Value annotate(const Node& node) override {
    const Ref<Fold> fold = new_fold();
    spread(input(3, node), fold, [this](const Value& id) { return part_for(id, true); });
    return fold;
  }

  void reset() override {
    ids_ = runtime.make<Table>();
    parts_.clear();
    is_complete_ = false;
  }

 private:
  Value& part_for(const Value& id, bool is_asked) {
    const size_t place = ids_->find(id);
    if (place < parts_.size()) return parts_[place];
    ids_->insert(id);
    if (!is_asked || is_complete_) return parts_.emplace_back(empty);
    if (promises_.empty()) stream.notify_at_end(this, 0);
    return parts_.emplace_back(promises_.emplace_back(runtime.make<Future>()));
  }

  Ref<Table> ids_ = runtime.make<Table>();
  std::vector<Value> parts_;
  std::vector<Ref<Future>> promises_;  // for IDs that were asked for before they came
  bool is_complete_ = false;
};

const Kind kIdentifiers("identifiers", make<Identifiers>), kById("id", make<ById>);

}  // namespace

}  // namespace spex
