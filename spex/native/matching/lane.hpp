// `lane`: the candidates of one query, or of many that differ only in constants.
// spex/network/lane.py is its readable twin, and explains how each query keeps its own order.
#pragma once

#include "matching/contents.hpp"
#include "matching/subscriptions.hpp"

namespace spex::matching {

class Lane;
class Outputs;

// A candidate of a lane.
class Claim final : public Listener {
 public:
  // The condition, and then the keys.
  Claim(Runtime& runtime, Lane& lane, uint64_t number, std::span<Value> values)
      : Listener(runtime), lane(lane), number(number), values(this + 1, values) {}
  void hear(Edge&) override { ask_for_review(); }
  void hear_progress(Edge&) override { ask_for_review(); }
  void ask_for_review();

  bool is_complete() const { return !content || !content->is_open; }

  Lane& lane;
  const uint64_t number;  // rises over all lanes
  Ref<Content> content;   // none where results are only counted
  uint64_t multiplicity = 1;
  uint32_t owed = 0;  // Once it is final: to how many rows it is still to be delivered.
  bool awaits_review = false, is_final = false, is_removed = false;
  std::vector<uint32_t> rows;  // those that wait for it; without document order, those that have it
  Claim *previous = nullptr, *next = nullptr;
  const TrailingValues values;
};

class Lane final : public Transducer {
 public:
  using Transducer::Transducer;
  ~Lane() override;

  void begin_pass(Outputs& outputs);
  void start(const Node& node) override;
  void end(uint32_t depth) override;
  void review(Claim& claim);

  const Subscriptions& subscriptions() const { return *subscriptions_; }
  Outputs& outputs() const { return *outputs_; }
  Claim* first_claim() const { return first_; }
  // Open claims are the output's to answer for.
  bool is_at_rest() const override { return true; }

  size_t wanted_rows = 0;  // With none, it makes no further claims.

 private:
  struct Progress {
    uint64_t next = 0;  // Claims before this one are done with.
    uint64_t last = 0;  // the newest claim that is known to be a result
    bool is_blocked = false;
  };

  Value annotate(const Node&) override { return {}; }
  void add_claim(const Node& node, std::span<Value> values);
  void learn(Claim& claim, std::vector<Known>& known) const;
  void release_in_order(Claim& claim);
  void release_at_once(Claim& claim);
  void catch_up(uint32_t row, Claim* claim);
  bool merge_with_previous(Claim& claim);
  void remove(Claim& claim);

  const std::shared_ptr<const Subscriptions> subscriptions_ =
      shared_for<Subscriptions>(spec.as<LaneSpec>());
  const bool gives_value_ = spec.as<LaneSpec>().gives_value;
  const bool gives_items_ = spec.as<LaneSpec>().gives_items;
  Outputs* outputs_ = nullptr;
  std::vector<Progress> progress_;
  Claim *first_ = nullptr, *last_ = nullptr;  // The list holds a reference to each.
  std::vector<std::pair<uint32_t, Ref<Claim>>> open_;
  std::vector<Value> values_;
  std::vector<Known> known_;
  std::vector<uint32_t> accepted_;
};

}  // namespace spex::matching
