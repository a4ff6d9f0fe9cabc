// Positions: numbering the nodes of an axis, as seen from one context node.
#pragma once

#include "transducers/transducer.hpp"

namespace spex {

// A node, and whether it passes the filter.
struct Item {
  Value condition;
  Ref<Entry> entry;
};

// Takes nodes in axis order, waits until each is known to pass the filter or not, and tests the
// ones that do against one stage. The next stage is another ranking.
//
// After the last stage, a branch adds the node's condition and value (its first two slots) to
// `target`, a fold. A selection adds `target`, the context's condition, to the node's own fold.
class Ranking final : public Feeder {
 public:
  Ranking(Runtime& runtime, std::span<const Stage> stages, std::span<Transducer* const> predicates,
          bool choosing, Value target);
  ~Ranking() override { hold(-int64_t(queue_.capacity() * sizeof(Item))); }

  bool is_wanted() const;
  bool is_fresh() const { return !done && !next_ && position_ == 0 && queue_.empty(); }
  void offer(const Item& item);
  void close() {
    closed_ = true;
    if (queue_.empty()) finish();
  }
  void hear(Edge&) override;

  Value target;
  bool done = false;

 private:
  void place(const Ref<Entry>& entry);
  void finish();

  const Stage& stage_;
  Transducer* const predicate_;
  const bool choosing_;
  bool closed_ = false;
  uint64_t position_ = 0;
  Ref<Fold> last_;
  Ref<Ranking> next_;
  std::vector<Item> queue_;  // It waits for the one at `front_`.
  size_t front_ = 0;
};

}  // namespace spex
