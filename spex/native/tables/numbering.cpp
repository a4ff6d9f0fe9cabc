// `numbering`: a record's number in its document. The readable twin is spex/network/numbering.py.
#include "transducers/transducer.hpp"

namespace spex {

namespace {

class Numbering final : public Transducer, Function {
 public:
  using Transducer::Transducer;

  void start(const Node& node) override { annotate(node); }
  void reset() override {
    count_ = Value(0.0);
    counted_ = UINT64_MAX;
  }

 private:
  Value annotate(const Node& node) override {
    if (std::exchange(counted_, node.ordinal) == node.ordinal) return count_;
    Value arguments[] = {resolve(count_), input(0, node)};
    if (!arguments[1].is_false()) count_ = when_known(*this, arguments);
    return count_;
  }
  Value apply(std::span<const Value> arguments) override {
    return Value(arguments[0].number() + arguments[1].is_true());
  }

  Value count_{0.0};
  uint64_t counted_ = UINT64_MAX;  // the ordinal of the latest node
};

const Kind kNumbering("numbering", make<Numbering>);

}  // namespace

}  // namespace spex
