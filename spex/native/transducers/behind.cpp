// Relations that look back. What they need has passed, so they keep it in registers. They also run
// the forward steps of a selection: a node is a child of a selected node if its parent is selected.
#include <algorithm>

#include "transducers/transducer.hpp"

namespace spex {

namespace {

class Register : public Axis, Function {
 public:
  using Axis::Axis;
  void end(uint32_t) override { stack_.pop_back(); }

 protected:
  struct Frame {
    uint32_t depth;
    Value annotation;
  };

  void push(const Node& node, Value annotation) {
    if (annotation.is(empty)) return;
    stack_.push_back({node.depth, std::move(annotation)});
    stream.notify_at_end(this, node.depth);
  }
  Value pop() {
    Value annotation = std::move(stack_.back().annotation);
    stack_.pop_back();
    return annotation;
  }

  // The nearest frame that belongs to an ancestor.
  Frame* above(const Node& node) {
    size_t size = stack_.size();
    if (size && stack_[size - 1].depth >= node.depth) --size;
    return size ? &stack_[size - 1] : nullptr;
  }

  bool is_stack_settled() const {
    return std::ranges::none_of(
        stack_, [](const Frame& frame) { return resolve(frame.annotation).is_future(); });
  }

  // Whether no further part can change a register.
  bool is_saturated(Value& held) const {
    resolve_in_place(held);
    return held.is_true() || (spec.fold.cap && held.is_number() && held.number() >= spec.fold.cap);
  }

  // A register with one more part. Successive sets share one table instead of copying.
  Value grown(const Value& held, const Value& part, bool may_wait = true) {
    if (spec.fold.kind != FoldKind::kSet || spec.fold.cap) return merged(held, part);
    Value sets[] = {resolve(held), resolve(part)};
    if (!may_wait && (sets[0].is_future() || sets[1].is_future())) return merged(held, part);
    return when_known(*this, sets);
  }

  std::vector<Frame> stack_;

 private:
  Value apply(std::span<const Value> sets) override { return extended(runtime, sets[0], sets[1]); }
};

class Parent final : public Register {
 public:
  using Register::Register;
  bool is_at_rest() const override { return is_stack_settled(); }
  void start(const Node& node) override { push(node, part(node)); }
  Value along(const Node& node) override {
    const Frame* const frame = above(node);
    return frame && frame->depth == node.depth - 1 ? frame->annotation : empty;
  }
};

class Ancestor final : public Register {
 public:
  using Register::Register;
  bool is_at_rest() const override { return is_stack_settled(); }
  void start(const Node& node) override {
    if (!stack_.empty() && is_saturated(stack_.back().annotation)) return;
    if (const Value own = part(node); !own.is(empty)) push(node, grown(along(node), own, false));
  }
  Value along(const Node& node) override {
    const Frame* const frame = above(node);
    return frame ? frame->annotation : empty;
  }
};

class Preceding final : public Register {
 public:
  using Register::Register;
  void start(const Node& node) override {
    if (!is_saturated(ended_)) push(node, part(node));
  }
  void end(uint32_t) override { ended_ = grown(ended_, pop()); }
  Value along(const Node&) override { return ended_; }
  void reset() override { ended_ = empty; }

 private:
  Value ended_ = empty;
};

class PrecedingSibling final : public Register {
 public:
  using Register::Register;
  void start(const Node& node) override {
    if (!has_level(node.depth) || !is_saturated(levels_.back().annotation)) push(node, part(node));
  }
  // A node may be told of its end twice: as a sibling, and as the parent of some.
  void end(uint32_t depth) override {
    if (has_level(depth + 1)) levels_.pop_back();
    if (stack_.empty() || stack_.back().depth != depth) return;
    if (!has_level(depth)) {
      levels_.push_back({depth, empty});
      stream.notify_at_end(this, depth - 1);
    }
    levels_.back().annotation = grown(levels_.back().annotation, pop());
  }
  Value along(const Node& node) override {
    return node.kind & kChildKinds && has_level(node.depth) ? levels_.back().annotation : empty;
  }

 private:
  bool has_level(uint32_t depth) const { return !levels_.empty() && levels_.back().depth == depth; }

  std::vector<Frame> levels_;
};

}  // namespace

TransducerPointer make_register(NodeStream& stream, const TransducerSpec& spec) {
  switch (spec.as<AxisSpec>().relation) {
    case Relation::kSelf:
      return make<Axis>(stream, spec);
    case Relation::kParent:
      return make<Parent>(stream, spec);
    case Relation::kAncestor:
      return make<Ancestor>(stream, spec);
    case Relation::kPreceding:
      return make<Preceding>(stream, spec);
    case Relation::kPrecedingSibling:
      return make<PrecedingSibling>(stream, spec);
    default:
      return nullptr;
  }
}

}  // namespace spex
