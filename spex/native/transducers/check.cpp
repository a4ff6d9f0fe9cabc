// `check`: watches one assumption that the plan took from a schema. The rules are in
// spex/plan/schema/assumptions.py. The subject is spec.guard, and the mark is spec.own.
#include "transducers/check.hpp"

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
    throw InputError{"SchemaError", std::get<std::string>(spec.parameters[1])};
  }

  std::vector<Frame> stack_;

 private:
  Value annotate(const Node&) final { return {}; }
};

class Placed final : public Check {
 public:
  using Check::Check;
  // Its stack follows from the open start tags. That of the other rules depends on earlier
  // children.
  bool is_at_rest() const override { return true; }
  void start(const Node& node) override {
    if (node.matches(spec.guard) && !node.matches(spec.own)) fail();
    count();
    if (node.matches(spec.context) && stack_.empty()) rely(push(node.depth));
  }
};

class Required final : public Check {
 public:
  using Check::Check;
  void start(const Node& node) override {
    count();
    if (node.matches(spec.guard)) confirm(stack_.back());
    if (node.matches(spec.context)) rely(push(node.depth));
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
    if (node.matches(spec.guard) && (is_closed || (below_ && !stack_.empty()))) fail();
    count();
    if (!node.matches(spec.own)) return;
    Frame& frame = is_closed ? stack_.back() : push(parent);
    while (closed_.size() < inputs.size()) {
      closed_.push_back(&dynamic_cast<ClosesEarly&>(*inputs[closed_.size()]));
    }
    for (ClosesEarly* each : closed_) {
      if (each->close_early(parent)) rely(frame);
    }
  }

 private:
  const bool below_ = spec.name == "ordered below";
  std::vector<ClosesEarly*> closed_;  // the inputs
};

const Kind kCheck("check", [](Stream& stream, const TransducerSpec& spec) {
  if (spec.name == "placed") return make<Placed>(stream, spec);
  return spec.name == "required" ? make<Required>(stream, spec) : make<Ordered>(stream, spec);
});

}  // namespace

}  // namespace spex
