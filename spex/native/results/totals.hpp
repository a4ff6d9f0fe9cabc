// What `out` does in the format "total": it folds the numbers of the selected nodes. The readable
// twin is spex/network/totals.py.
#pragma once

#include "futures/exact_sum.hpp"
#include "transducers/transducer.hpp"

namespace spex {

// As spex.engine.Total.
struct Total {
  void add(double number) {
    ++nodes;
    sum.add(number);
    if (!(number > least && number < greatest)) note_extreme(number);
  }
  void add(const Total& other);

  uint64_t nodes = 0;
  ExactSum sum;
  double least = INFINITY, greatest = -INFINITY;  // both NaN once a number is

 private:
  void note_extreme(double number);
};

class Totals final : public Transducer {
 public:
  Totals(NodeStream& stream, const TransducerSpec& out, bool is_strict);

  void add(const Node& node, const Value& condition);
  void end(uint32_t depth) override;

  bool is_at_rest() const override { return open_.empty() && !tally_->first_input; }
  uint64_t nodes() const { return taken_nodes_ + tally_->decided.nodes; }
  Total take();

 private:
  // Keeps one total for each open condition.
  struct Tally final : Listener {
    using Listener::Listener;
    template <class Part>
    void add(const Value& condition, const Part& part);
    void hear(Edge& edge) override;

    Total decided;
  };
  struct OpenNode {
    Value condition, number;
  };

  Value annotate(const Node&) override { return {}; }

  TransducerSpec reader_spec_;
  TransducerPointer reader_;
  const Ref<Tally> tally_ = runtime.make<Tally>();
  std::vector<OpenNode> open_;
  uint64_t taken_nodes_ = 0;
};

}  // namespace spex
