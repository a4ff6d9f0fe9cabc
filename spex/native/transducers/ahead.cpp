// Relations that look ahead. Each context node gets an open fold, which later nodes fill. A node is
// added to the newest fold that it belongs to, and the older folds have that one as a part.
#include "programs/sink.hpp"
#include "transducers/check.hpp"
#include "transducers/transducer.hpp"

namespace spex {

namespace {

class Gatherer : public Axis, public ClosesEarly {
 public:
  using Axis::Axis;
  void end(uint32_t) override { pop(stack_)->close(); }
  bool close_early(uint32_t depth) override { return close_at(stack_, depth); }

 protected:
  struct Frame {
    uint32_t depth;
    Ref<Fold> fold;
  };

  Value push(const Node& node) {
    stack_.push_back({node.depth, new_fold()});
    return stack_.back().fold;
  }
  static Ref<Fold> pop(std::vector<Frame>& frames) {
    Ref<Fold> fold = std::move(frames.back().fold);
    frames.pop_back();
    return fold;
  }
  static bool is_on_top(const std::vector<Frame>& frames, uint32_t depth) {
    return !frames.empty() && frames.back().depth == depth;
  }
  static bool close_at(const std::vector<Frame>& frames, uint32_t depth) {
    size_t size = frames.size();
    if (size && frames[size - 1].depth > depth) --size;  // of the child that is starting
    if (!size || frames[size - 1].depth != depth || !frames[size - 1].fold->is_wanted())
      return false;
    frames[size - 1].fold->close();
    return true;
  }

  void add(Fold& fold, const Node& node) {
    if (!fold.is_wanted()) return;
    const Value condition = input(0, node);
    if (!condition.is_false()) fold.add(condition, input(1, node), node.ordinal);
  }

  std::vector<Frame> stack_;
};

class Child : public Gatherer {
 public:
  using Gatherer::Gatherer;
  void start(const Node& node) override {
    if (is_on_top(stack_, node.depth - 1)) add(*stack_.back().fold, node);
  }
  Value along(const Node& node) override {
    if (!(node.kind & kParentKinds)) return empty;
    stream.notify_at_end(this, node.depth);
    return push(node);
  }
};

// The attribute axis and the namespace axis. Their folds close with the start tag.
class Attributes final : public Child {
 public:
  using Child::Child;
  Value along(const Node& node) override {
    if (node.kind != kElement) return empty;
    stream.notify_after_attributes(this);
    return push(node);
  }
};

class Descendant final : public Child, public TapeSink {
 public:
  using Child::Child;
  // Takes a program's result, where the axis is a fold over the whole document.
  void take(const Node& node, std::span<Value> values) override {
    if (stack_.empty() || !stack_.back().fold->is_wanted()) return;
    const Value part =
        spec.fold.kind == FoldKind::kFirst
            ? Value(runtime.make_with<Entry>(values.size_bytes(), node.ordinal, values))
            : values[0];
    stack_.back().fold->add(Value(true), part, node.ordinal);
  }
  bool take_values(std::span<const Value> values) override {
    if (spec.fold.kind == FoldKind::kFirst || stack_.empty()) return false;
    Fold& fold = *stack_.back().fold;
    for (const Value& part : values) {
      ++stream.ordinal;
      if (fold.is_wanted()) fold.add(Value(true), part, stream.ordinal);
    }
    return true;
  }
  void start(const Node& node) override {
    if (!stack_.empty()) add(*stack_.back().fold, node);
  }
  Value along(const Node& node) override {
    Fold* const outer = stack_.empty() ? nullptr : stack_.back().fold.get();
    Value inner = Child::along(node);
    if (outer && outer->is_wanted()) outer->add(Value(true), inner, node.ordinal);
    return inner;
  }
};

// A context's fold starts to fill at its end token. On the sibling axis, each level of the document
// has a current fold of its own; otherwise there is one, which counts as level 1.
class Following : public Gatherer {
 public:
  using Gatherer::Gatherer;

  void start(const Node& node) override {
    if (is_on_top(current_, level(node.depth))) add(*current_.back().fold, node);
  }
  Value along(const Node& node) override {
    if (has_none(node)) return empty;
    if (!siblings_) {
      stream.notify_at_end(this, node.depth);
      return push(node);
    }
    // No sibling can come before the node's end, so there is no need to wait for that.
    if (!is_on_top(current_, node.depth) || !current_.back().fold->is_untouched()) {
      const Ref<Fold> fold = new_fold();
      activate(fold, node.depth);
    }
    return current_.back().fold;
  }
  void end(uint32_t depth) override {
    if (is_on_top(current_, depth + 1)) pop(current_)->close();
    if (is_on_top(stack_, depth)) activate(pop(stack_), level(depth));
  }
  bool close_early(uint32_t depth) override { return close_at(current_, depth + 1); }

 protected:
  uint32_t level(uint32_t depth) const { return siblings_ ? depth : 1; }
  bool has_none(const Node& node) const {
    return siblings_ ? !(node.kind & kChildKinds) : node.depth == 0;
  }
  void open_level(Ref<Fold> fold, uint32_t level) {
    current_.push_back({level, std::move(fold)});
    stream.notify_at_end(this, level - 1);
  }

  std::vector<Frame> current_;

 private:
  void activate(Ref<Fold> fold, uint32_t level) {
    if (!fold->is_wanted()) return;
    if (!is_on_top(current_, level)) return open_level(std::move(fold), level);
    Ref<Fold>& older = current_.back().fold;
    if (older->is_untouched()) return fold->give_way(older);  // Both have the same future.
    if (older->is_wanted()) older->add(Value(true), fold, stream.ordinal);
    std::exchange(older, std::move(fold))->close();
  }

  const bool siblings_ = axis.relation == Relation::kFollowingSibling;
};

// A following axis on the hashed side of a join: all contexts share one set.
class Timeline final : public Following {
 public:
  using Following::Following;
  Value along(const Node& node) override {
    if (has_none(node)) return empty;
    if (!is_on_top(current_, level(node.depth))) open_level(new_fold(), level(node.depth));
    tails_.emplace_back(node.depth, runtime.make<Tail>(static_cast<Bag*>(&*current_.back().fold)));
    stream.notify_at_end(this, node.depth);
    return tails_.back().second;
  }
  void end(uint32_t depth) override {
    Following::end(depth);
    if (tails_.empty() || tails_.back().first != depth) return;
    tails_.back().second->start = stream.ordinal;
    tails_.pop_back();
  }

 private:
  std::vector<std::pair<uint32_t, Ref<Tail>>> tails_;
};

}  // namespace

TransducerPointer make_gatherer(NodeStream& stream, const TransducerSpec& spec) {
  const Relation relation = spec.as<AxisSpec>().relation;
  if (spec.fold.kind == FoldKind::kTimeline) return std::make_unique<Timeline>(stream, spec);
  if (relation == Relation::kChild) return std::make_unique<Child>(stream, spec);
  if (relation == Relation::kAttribute) return std::make_unique<Attributes>(stream, spec);
  if (relation == Relation::kDescendant) return std::make_unique<Descendant>(stream, spec);
  return std::make_unique<Following>(stream, spec);
}

}  // namespace spex
