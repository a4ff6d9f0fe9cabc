// `a[last()]` in a selection. It settles when positions.cpp would, without counting anything.
#include "transducers/check.hpp"
#include "transducers/transducer.hpp"

namespace spex {

namespace {

class LastChild final : public Transducer, public ClosesEarly {
 public:
  using Transducer::Transducer;

  void start(const Node& node) override {
    const uint32_t parent = node.depth - 1;
    if (!is_on_top(parent)) {
      latest_.push_back({parent, 0, {}});
      stream.notify_at_end(this, parent);
    }
    latest_.back().settle(false);
    latest_.back().ordinal = node.ordinal;
    latest_.back().is_last = runtime.make<Future>();
  }
  void end(uint32_t) override {
    latest_.back().settle(true);
    latest_.pop_back();
  }
  bool close_early(uint32_t depth) override {
    return is_on_top(depth) && latest_.back().settle(true);
  }

 private:
  struct Child {
    // Returns whether `is_last` was still open.
    bool settle(bool answer) const {
      if (!is_last || is_last->settled) return false;
      is_last->settle(Value(answer));
      return true;
    }

    uint32_t parent;
    uint64_t ordinal;
    Ref<Future> is_last;
  };

  Value annotate(const Node& node) override {
    const bool is_latest = !latest_.empty() && latest_.back().ordinal == node.ordinal;
    return is_latest ? Value(latest_.back().is_last) : Value(false);
  }
  bool is_on_top(uint32_t parent) const {
    return !latest_.empty() && latest_.back().parent == parent;
  }

  std::vector<Child> latest_;  // under each open element that has one
};

const Kind kLastChild("last-child", make<LastChild>);

}  // namespace

}  // namespace spex
