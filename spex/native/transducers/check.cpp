// `check`: watches one assumption that the plan took from a schema. The rules are in
// spex/plan/schema/assumptions.py.
#include "transducers/check.hpp"

#include "engine/specs.hpp"
#include "transducers/transducer.hpp"

namespace spex {

namespace {

class Check : public Transducer {
 public:
  using Transducer::Transducer;

  void end(uint32_t) override {
    count();
    confirm(stack_.back());
    stack_.pop_back();
  }

 protected:
  struct Frame {
    uint32_t depth;
    bool is_unconfirmed = false;  // whether a result may rest on what is still to come here
  };

  Frame& push(uint32_t depth) {
    stream.notify_at_end(this, depth);
    return stack_.emplace_back(Frame{depth});
  }
  void rely(Frame& frame) {
    stream.unconfirmed_assumptions += !std::exchange(frame.is_unconfirmed, true);
  }
  void confirm(Frame& frame) {
    stream.unconfirmed_assumptions -= std::exchange(frame.is_unconfirmed, false);
  }
  void count() {
    --stream.steps;  // The stream takes it for a step.
    ++stream.assumption_checks;
  }
  [[noreturn]] void fail() {
    ++stream.unconfirmed_assumptions;  // for good
    throw InputError{"SchemaError", check.breach};
  }

  const CheckSpec& check = spec.as<CheckSpec>();
  std::vector<Frame> stack_;

 private:
  Value annotate(const Node&) final { return {}; }
};

class Placed final : public Check {
 public:
  using Check::Check;
  // This rule's stack follows from the open start tags. Those of the other rules depend on earlier
  // children.
  bool is_at_rest() const override { return true; }
  void start(const Node& node) override {
    if (node.matches(check.subject) && !node.matches(check.mark)) fail();
    count();
    if (node.matches(check.context) && stack_.empty()) rely(push(node.depth));
  }
};

class Required final : public Check {
 public:
  using Check::Check;
  void start(const Node& node) override {
    count();
    if (node.matches(check.subject)) confirm(stack_.back());
    if (node.matches(check.context)) rely(push(node.depth));
  }
  void end(uint32_t depth) override {
    if (stack_.back().is_unconfirmed) fail();
    Check::end(depth);
  }
};

class Ordered final : public Check {
 public:
  using Check::Check;
  void start(const Node& node) override {
    const uint32_t parent = node.depth - 1;
    const bool is_closed = !stack_.empty() && stack_.back().depth == parent;
    if (node.matches(check.subject) && (is_closed || (below_ && !stack_.empty()))) fail();
    count();
    if (!node.matches(check.mark)) return;
    Frame& frame = is_closed ? stack_.back() : push(parent);
    while (closed_.size() < inputs.size()) {
      closed_.push_back(&dynamic_cast<ClosesEarly&>(*inputs[closed_.size()]));
    }
    for (ClosesEarly* each : closed_) {
      if (each->close_early(parent)) rely(frame);
    }
  }

 private:
  const bool below_ = check.rule == CheckSpec::kOrderedBelow;
  std::vector<ClosesEarly*> closed_;  // the inputs
};

const Kind kCheck("check", [](NodeStream& stream, const TransducerSpec& spec) {
  const CheckSpec::Rule rule = spec.as<CheckSpec>().rule;
  if (rule == CheckSpec::kPlaced) return make<Placed>(stream, spec);
  return rule == CheckSpec::kRequired ? make<Required>(stream, spec) : make<Ordered>(stream, spec);
});

}  // namespace

}  // namespace spex
