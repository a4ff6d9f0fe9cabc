// Steps with positional predicates: `rank` in a branch, and `choose` in a selection.
//
// Every context node gets a Ranking. On a forward axis it is fed as the nodes come. On a reverse
// axis it is fed at once, from the nodes that were kept: the nearest k, if the predicate has a
// limit.
#include <algorithm>

#include "engine/specs.hpp"
#include "transducers/check.hpp"
#include "transducers/ranking.hpp"

namespace spex {

namespace {

class Ranker : public Transducer {
 public:
  Ranker(NodeStream& stream, const TransducerSpec& spec) : Transducer(stream, spec) {
    is_shared |= choosing_;  // `start` leaves the annotation.
  }

  void start(const Node& node) final {
    if (node.matches(ranker.guard)) see(node);
    if (choosing_ && node.matches(*ranker.context)) {
      Value context = input(inputs.size() - 1, node);
      if (!context.is_false()) open_for(node, std::move(context));
    }
    item_ = {};
  }

 protected:
  // A node that can be on the axis starts.
  virtual void see(const Node& node) = 0;
  // A context node starts.
  virtual void open(const Node& node, Ref<Ranking> ranking) = 0;

  Value annotate(const Node& node) final {
    if (choosing_) return Value(false);
    const Ref<Fold> fold = new_fold();
    open_for(node, fold);
    item_ = {};
    return fold;
  }

  Ref<Ranking> new_ranking(Value target) {
    return runtime.make<Ranking>(ranker.stages, predicates, choosing_, std::move(target));
  }

  // Null if the node fails the filter.
  const Item* item(const Node& node) {
    if (item_.condition.is_none()) {
      item_.condition = input(0, node);
      if (item_.condition.is_false()) return nullptr;
      Arguments slots(kept_inputs(), node);
      const Value chosen = choosing_ ? Value(new_fold()) : Value();
      item_.entry = runtime.make_with<Entry>((*slots).size_bytes(), node.ordinal, *slots, chosen);
      if (choosing_) remember(node, chosen);
    }
    return item_.entry ? &item_ : nullptr;
  }

  const RankerSpec& ranker = spec.as<RankerSpec>();
  const bool choosing_ = ranker.context.has_value();
  const uint32_t limit_ = ranker.stages[0].limit;

 private:
  // What an entry keeps: in a branch its condition and its value, and then the slots.
  std::span<Transducer* const> kept_inputs() {
    if (choosing_) return std::span{inputs}.subspan(1, ranker.slot_count);
    if (kept_.empty()) {
      kept_.assign(inputs.begin() + 1, inputs.end());
      std::ranges::rotate(kept_, kept_.begin() + ranker.slot_count);
    }
    return kept_;
  }
  void open_for(const Node& node, Value target) {
    Ref<Ranking> ranking = new_ranking(std::move(target));
    if (const Item* own = node.matches(ranker.own) ? item(node) : nullptr) ranking->offer(*own);
    open(node, std::move(ranking));
  }

  Item item_;
  std::vector<Transducer*> kept_;
};

class Forward : public Ranker, public ClosesEarly {
 public:
  using Ranker::Ranker;

  void end(uint32_t depth) override {
    for (; has_scope(depth); running_.pop_back()) running_.back().ranking->close();
  }
  bool close_early(uint32_t depth) override {
    bool waited = false;
    for (auto each = running_.rbegin(); each != running_.rend() && each->depth >= depth; ++each) {
      if (each->depth > depth || !each->ranking->is_wanted()) continue;
      each->ranking->close();
      waited = true;
    }
    return waited;
  }

 protected:
  // A ranking that runs until the open node at `depth` ends. The deepest come last.
  struct Scoped {
    uint32_t depth;
    Ref<Ranking> ranking;
  };

  bool has_scope(uint32_t depth) const {
    return !running_.empty() && running_.back().depth == depth;
  }
  void run_until_end(uint32_t depth, Ref<Ranking> ranking) {
    if (!has_scope(depth)) notify_at_end(depth);
    running_.push_back({depth, std::move(ranking)});
  }
  virtual void notify_at_end(uint32_t depth) { stream.notify_at_end(this, depth); }

  // Offers a node to the rankings whose scope is at least `depth` deep, and drops finished ones.
  // One per scope may stay, so that the scope is not registered again and again.
  void feed(const Node& node, uint32_t depth, bool keeps_scope) {
    size_t first = running_.size();
    while (first > 0 && running_[first - 1].depth >= depth) --first;
    size_t kept = first;
    for (size_t index = first; index < running_.size(); ++index) {
      Ranking& ranking = *running_[index].ranking;
      if (const Item* offered = ranking.is_wanted() ? item(node) : nullptr) ranking.offer(*offered);
      if (!ranking.is_wanted()) ranking.close();  // Later stages may wait for its last().
      const bool is_only = keeps_scope && kept == first && index + 1 == running_.size();
      if (ranking.is_wanted() || is_only) std::swap(running_[kept++], running_[index]);
    }
    running_.resize(kept);
  }

  std::vector<Scoped> running_;
};

class Children final : public Forward {
 public:
  using Forward::Forward;

  void see(const Node& node) override {
    const uint32_t parent = node.depth - 1;
    if (choosing_ && !has_scope(parent)) run_until_end(parent, new_ranking(Value(true)));
    feed(node, parent, true);
  }
  void open(const Node& node, Ref<Ranking> ranking) override {
    if (!(node.kind & (attributes_ ? int(kElement) : kParentKinds))) return ranking->close();
    run_until_end(node.depth, std::move(ranking));
  }
  void notify_at_end(uint32_t depth) override {
    attributes_ ? stream.notify_after_attributes(this) : stream.notify_at_end(this, depth);
  }

 private:
  const bool attributes_ = ranker.relation == Relation::kAttribute;
};

class Descendants final : public Forward {
 public:
  using Forward::Forward;
  void see(const Node& node) override { feed(node, 0, false); }
  void open(const Node& node, Ref<Ranking> ranking) override {
    run_until_end(node.depth, std::move(ranking));
  }
};

class Followers final : public Forward {
 public:
  using Forward::Forward;

  void see(const Node& node) override {
    merge_fresh(scope(node.depth));
    feed(node, scope(node.depth), true);
  }
  void open(const Node& node, Ref<Ranking> ranking) override {
    if (node.kind == kDocument || (siblings_ && !(node.kind & kChildKinds))) {
      return ranking->close();
    }
    waiting_.push_back({node.depth, std::move(ranking)});
    stream.notify_at_end(this, node.depth);
  }
  void end(uint32_t depth) override {
    Forward::end(depth);
    if (waiting_.empty() || waiting_.back().depth != depth) return;
    Ref<Ranking> newer = std::move(waiting_.back().ranking);
    waiting_.pop_back();
    if (!newer->is_wanted()) return;
    run_until_end(scope(depth), std::move(newer));
    merge_fresh(scope(depth));
  }

 private:
  uint32_t scope(uint32_t depth) const { return siblings_ ? depth - 1 : 0; }

  // If no node counted between two contexts, one ranking serves both.
  void merge_fresh(uint32_t scope) {
    for (; running_.size() > 1 && running_.end()[-2].depth == scope; running_.pop_back()) {
      Ranking &older = *running_.end()[-2].ranking, &newer = *running_.back().ranking;
      if (!older.is_fresh() || !newer.is_fresh()) return;
      if (choosing_) {
        older.target = either(older.target, newer.target);
      } else {
        newer.target.as<Fold>().give_way(older.target);
      }
    }
  }

  const bool siblings_ = ranker.relation == Relation::kFollowingSibling;
  std::vector<Scoped> waiting_;  // for their context nodes to end
};

class Ancestors : public Ranker {
 public:
  using Ranker::Ranker;

  void see(const Node& node) override {
    const Item* const seen = item(node);
    if (!seen) return;
    open_items_.push_back(*seen);
    depths_.push_back(node.depth);
    stream.notify_at_end(this, node.depth);
  }
  void open(const Node& node, Ref<Ranking> ranking) override {
    const bool is_on_top = !depths_.empty() && depths_.back() == node.depth;
    offer_all(open_items_.rbegin() + is_on_top, open_items_.rend(), *ranking);
  }
  void end(uint32_t) override {
    open_items_.pop_back();
    depths_.pop_back();
  }

 protected:
  template <class Iterator>
  void offer_all(Iterator next, Iterator end, Ranking& ranking) {
    for (uint64_t certain = 0; next != end && !ranking.done; ++next) {
      ranking.offer(*next);
      certain += resolve(next->condition).is_true();
      if (limit_ && certain == limit_) break;
    }
    ranking.close();
  }

  std::vector<Item> open_items_;
  std::vector<uint32_t> depths_;
};

class Predecessors final : public Ancestors {
 public:
  using Ancestors::Ancestors;

  void open(const Node& node, Ref<Ranking> ranking) override {
    if (node.kind == kDocument || (siblings_ && !(node.kind & kChildKinds)) ||
        !has_scope(scope(node.depth))) {
      return ranking->close();
    }
    if (from_far_end_) return offer_all(ended().begin(), ended().end(), *ranking);
    offer_all(ended().rbegin(), ended().rend(), *ranking);
  }

  void end(uint32_t depth) override {
    if (has_scope(depth)) {
      ended().clear();
      --scope_count_;
    }
    if (depths_.empty() || depths_.back() != depth) return;
    Item ending = std::move(open_items_.back());
    Ancestors::end(depth);
    if (resolve(ending.condition).is_false()) return;
    if (!has_scope(scope(depth))) {
      if (scope_count_ == scopes_.size()) scopes_.emplace_back();
      scopes_[scope_count_++].depth = scope(depth);
      stream.notify_at_end(this, scope(depth));
    }
    // The nearest node is the one that started last, not the one that ended last.
    auto place = ended().end();
    while (place != ended().begin() && place[-1].entry->ordinal > ending.entry->ordinal) --place;
    ended().insert(place, std::move(ending));
    if (limit_ && ended().size() > limit_) keep_countable();
  }

 private:
  struct Scope {
    uint32_t depth;  // of the parent; 0 for `preceding`
    std::vector<Item> items;
  };

  uint32_t scope(uint32_t depth) const { return siblings_ ? depth - 1 : 0; }
  bool has_scope(uint32_t depth) const {
    return scope_count_ && scopes_[scope_count_ - 1].depth == depth;
  }
  std::vector<Item>& ended() { return scopes_[scope_count_ - 1].items; }

  void keep_countable() {
    std::vector<Item>& items = ended();
    if (inputs[0]) {
      std::erase_if(items, [](const Item& each) { return resolve(each.condition).is_false(); });
    }
    const auto after_limit = [this](auto first, auto end) {
      for (uint32_t certain = 0; first != end && certain < limit_; ++first) {
        certain += resolve(first->condition).is_true();
      }
      return first;
    };
    if (from_far_end_) {
      items.erase(after_limit(items.begin(), items.end()), items.end());
    } else {
      items.erase(items.begin(), after_limit(items.rbegin(), items.rend()).base());
    }
  }

  const bool from_far_end_ = ranker.stages[0].from_far_end;
  const bool siblings_ = ranker.relation == Relation::kPrecedingSibling;
  std::vector<Scope> scopes_;  // Unused ones stay, with their capacity.
  size_t scope_count_ = 0;
};

// Folds a node-set that had to be held, once it is complete.
class HeldMembers final : public Transducer, Function {
 public:
  using Transducer::Transducer;
  Value annotate(const Node& node) override { return when_known(*this, *Arguments(inputs, node)); }

  Value apply(std::span<const Value> arguments) override {
    const Ref<Fold> fold = new_fold();
    const std::vector<Ref<Entry>> entries = in_document_order(arguments[0]);
    if (stages_.empty()) {
      for (const Ref<Entry>& entry : entries) fold->add((*entry->slots)[0], (*entry->slots)[1]);
      fold->close();
      return fold;
    }
    const Ref<Ranking> ranking = runtime.make<Ranking>(stages_, predicates, false, fold);
    for (const Ref<Entry>& entry : entries) ranking->offer({Value(true), entry});
    ranking->close();
    return fold;
  }

 private:
  const std::vector<Stage>& stages_ = spec.as<MembersSpec>().stages;
};

TransducerPointer make_ranker(NodeStream& stream, const TransducerSpec& spec) {
  switch (spec.as<RankerSpec>().relation) {
    case Relation::kDescendant:
      return make<Descendants>(stream, spec);
    case Relation::kAncestor:
      return make<Ancestors>(stream, spec);
    case Relation::kFollowing:
    case Relation::kFollowingSibling:
      return make<Followers>(stream, spec);
    case Relation::kPreceding:
    case Relation::kPrecedingSibling:
      return make<Predecessors>(stream, spec);
    default:
      return make<Children>(stream, spec);
  }
}

const Kind kChoose("choose", make_ranker), kRank("rank", make_ranker),
    kMembers("members", make<HeldMembers>);

}  // namespace

}  // namespace spex
