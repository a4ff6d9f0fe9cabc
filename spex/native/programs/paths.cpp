// The links of a program's paths: axes, predicates and positions.
#include <algorithm>

#include "programs/program.hpp"

namespace spex {

namespace {

// The tests of a step. What they say of a name is found once for each of the automaton's symbols.
class Tests {
 public:
  Tests(Scene& scene, const std::vector<NodeTest>& tests) : scene_(scene), tests_(tests) {
    for (std::vector<Verdict>& each : verdicts_) each.resize(scene.automaton.most_symbols() + 1);
    for (const NodeTest& test : tests) {
      kinds |= test.kinds;
      if (test.kinds & kElement)
        tape_bits |= test.local ? scene.automaton.tape_bit(*test.local) : ~0u;
    }
  }

  // Tests any node of the tape, for a step that only elements can pass.
  [[gnu::always_inline]] bool pass_element(const TapeNode* node) {
    const Verdict verdict = verdicts_[0][node->name->memo + 1];
    return verdict != kFails && (verdict == kPasses || (Spot{node}.is_element() && pass({node})));
  }
  [[gnu::always_inline]] bool pass_attribute(const TapeAttribute& attribute, Spot spot) {
    const Verdict verdict = verdicts_[1][attribute.name->memo + 1];
    return verdict != kFails && (verdict == kPasses || pass(spot));
  }

  [[gnu::noinline]] bool pass(Spot spot) {
    const NodeKind kind = spot.kind();
    if (!(kinds & kind)) return false;
    if (kind & (kText | kComment)) return true;
    const Name& name = scene_.name_of(spot);
    Verdict unkept = kUnknown;
    Verdict& verdict = kind == kInstruction
                           ? unkept
                           : verdicts_[kind == kAttribute][scene_.automaton.symbol_of(name) + 1];
    if (verdict != kUnknown) return verdict == kPasses;
    bool depends_on_uri = false;
    for (const NodeTest& test : tests_) {
      if (!(test.kinds & kind) || !test.accepts_name(name.prefix, name.local)) continue;
      if (!test.uri) {
        verdict = kPasses;
        return true;
      }
      const Binding* const binding = scene_.binding_of(spot);
      if (*test.uri == (binding ? binding->uri : std::string_view())) return true;
      depends_on_uri = true;
    }
    if (!depends_on_uri) verdict = kFails;
    return false;
  }

  int kinds = 0;
  uint32_t tape_bits = 0;  // An element that passes has one of these.

 private:
  enum Verdict : uint8_t { kUnknown, kPasses, kFails };

  Scene& scene_;
  const std::vector<NodeTest>& tests_;
  std::vector<Verdict> verdicts_[2];  // for elements and for attributes, by symbol plus 1
};

class Step : public Link {
 public:
  Step(Scene& scene, const NodesPlan& plan, Link& next)
      : scene(scene), tests(scene, plan.tests), next(next), has_self(plan.has_self) {}

 protected:
  bool offer(Spot spot) { return tests.pass(spot) && next.visit(spot); }
  bool offer_self(Spot spot) { return has_self && offer(spot); }
  [[gnu::always_inline]] bool offer_element(const TapeNode* node) {
    return tests.pass_element(node) && next.visit({node});
  }

  // Offers the elements from `node` to the end of its parent.
  [[gnu::always_inline]] bool offer_elements(const TapeNode* node, const TapeNode* end) {
    int64_t work = 1;
    for (; node != end && !offer_element(node); node = node->end()) ++work;
    scene.spend(work);
    return node != end;
  }
  bool offer_children(const TapeNode* parent, Spot child) {
    for (; child; child = next_child(parent, child)) {
      scene.spend(1);
      if (offer(child)) return true;
    }
    return false;
  }
  [[gnu::always_inline]] bool offer_attributes(const TapeNode* element) {
    const TapeAttribute *const first = scene.tape->attributes(*element),
                               *const end = scene.tape->attributes_end(*element);
    scene.spend(end - first);
    for (const TapeAttribute* each = first; each != end; ++each) {
      const Spot spot{element, uint32_t(Spot::kAttributes + (each - first))};
      if (tests.pass_attribute(*each, spot) && next.visit(spot)) return true;
    }
    return false;
  }

  Scene& scene;
  Tests tests;
  Link& next;
  const bool has_self;
};

struct Self final : Step {
  using Step::Step;
  bool visit(Spot spot) override { return offer(spot); }
};

struct Attributes final : Step {
  using Step::Step;
  bool visit(Spot spot) override { return spot.is_element() && offer_attributes(spot.node); }
};

struct ChildElements final : Step {
  using Step::Step;
  bool visit(Spot spot) override {
    const TapeNode* const node = spot.node;
    return spot.part == Spot::kSelf && node->names & tests.tape_bits &&
           offer_elements(node + 1, node->end());
  }
};

struct Children final : Step {
  using Step::Step;
  bool visit(Spot spot) override {
    return spot.is_element() && offer_children(spot.node, first_child(spot.node));
  }
};

struct DescendantElements final : Step {
  using Step::Step;
  bool visit(Spot spot) override {
    if (offer_self(spot)) return true;
    const uint32_t bits = tests.tape_bits;
    if (spot.part != Spot::kSelf || !(spot.node->names & bits)) return false;
    const TapeNode *node = spot.node + 1, *const end = spot.node->end();
    int64_t work = 1;
    for (; node != end && !offer_element(node); node += node->names & bits ? 1 : node->size) ++work;
    scene.spend(work);
    return node != end;
  }
};

struct Descendants final : Step {
  using Step::Step;
  bool visit(Spot spot) override {
    if (offer_self(spot)) return true;
    return spot.is_element() && visit_descendants(spot.node, [this](Spot each) {
             scene.spend(1);
             return offer(each);
           });
  }
};

// `.//@x`, which takes the context's own attributes too.
struct AttributesBelow final : Step {
  using Step::Step;
  bool visit(Spot spot) override {
    if (!spot.is_element()) return false;
    for (const TapeNode* node = spot.node; node != spot.node->end(); ++node) {
      scene.spend(1);
      if (node->kind() == TapeKind::kElement && offer_attributes(node)) return true;
    }
    return false;
  }
};

struct Parent final : Step {
  using Step::Step;
  bool visit(Spot spot) override {
    const TapeNode* const parent = scene.parent_of(spot);
    return parent && offer_element(parent);
  }
};

struct Ancestors final : Step {
  using Step::Step;
  bool visit(Spot spot) override {
    if (offer_self(spot)) return true;
    for (const TapeNode* node = scene.parent_of(spot); node; node = scene.parent_of({node})) {
      scene.spend(1);
      if (offer_element(node)) return true;
    }
    return false;
  }
};

struct FollowingSiblings final : Step {
  using Step::Step;
  bool visit(Spot spot) override {
    const TapeNode* const parent = scene.parent_of(spot);
    if (!parent || spot.part >= Spot::kLastText) return false;
    if (tests.kinds != kElement) return offer_children(parent, next_child(parent, spot));
    return offer_elements(spot.part == Spot::kSelf ? spot.node->end() : spot.node, parent->end());
  }
};

// Gives the nearest sibling first.
struct PrecedingSiblings final : Step {
  using Step::Step;
  bool visit(Spot spot) override {
    const TapeNode* const parent = scene.parent_of(spot);
    if (!parent || spot.part >= Spot::kAttributes) return false;
    if (tests.kinds != kElement) return offer_any_before(parent, spot);
    for (const TapeNode* node = spot.part == Spot::kLastText ? parent->end() : spot.node;
         --node != parent;) {
      int64_t work = 1;
      for (; node->parent() != parent; ++work) node = node->parent();
      scene.spend(work);
      if (offer_element(node)) return true;
    }
    return false;
  }

  bool offer_any_before(const TapeNode* parent, Spot spot) {
    earlier.clear();
    for (Spot each = first_child(parent); each.order() != spot.order();
         each = next_child(parent, each)) {
      earlier.push_back(each);
    }
    scene.spend(earlier.size());
    return std::any_of(earlier.rbegin(), earlier.rend(), [this](Spot each) { return offer(each); });
  }

  std::vector<Spot> earlier;
};

struct Where final : Link {
  Where(Expression& predicate, Link& next) : predicate(predicate), next(next) {}
  bool visit(Spot spot) override { return predicate.truth(spot) && next.visit(spot); }
  Expression& predicate;
  Link& next;
};

struct Union final : Link {
  bool visit(Spot spot) override {
    return std::ranges::any_of(parts, [&](Link* part) { return part->visit(spot); });
  }
  std::vector<Link*> parts;
};

// Numbers the nodes that `source` leads to, once for each stage. Without stages, it sorts them.
class Ranker final : public Link {
 public:
  Ranker(Assembler& assembler, const RankingPlan& plan, Link& next)
      : scene_(assembler.scene()), limits_(plan.limits), next_(next) {
    for (const ValuePlan& stage : plan.stages) stages_.push_back(&assembler.expression(stage));
    if (!limits_.empty() && limits_[0] > 0) found_.most = limits_[0];
    if (!plan.where.empty())
      end = &assembler.make<Where>(assembler.expression(plan.where[0]), found_);
  }

  bool visit(Spot context) override {
    std::vector<Spot>& spots = found_.spots;
    spots.clear();
    source->visit(context);
    if (spots.empty()) return false;
    if (stages_.empty()) sort_in_document_order(spots);
    for (size_t stage = 0; stage < stages_.size() && !spots.empty(); ++stage) keep_passing(stage);
    return std::ranges::any_of(spots, [this](Spot each) { return next_.visit(each); });
  }

 private:
  void keep_passing(size_t stage) {
    std::vector<Spot>& spots = found_.spots;
    if (limits_[stage] == RankingPlan::kOnlyTheLast) {
      spots.front() = spots.back();
      return spots.resize(1);
    }
    const std::pair outer(scene_.position, scene_.last);
    scene_.position = 0;
    scene_.last = spots.size();
    size_t kept = 0;
    for (const Spot each : spots) {
      ++scene_.position;
      if (stages_[stage]->truth(each)) spots[kept++] = each;
    }
    spots.resize(kept);
    std::tie(scene_.position, scene_.last) = outer;
  }

  Scene& scene_;
  const std::vector<int64_t>& limits_;
  Link& next_;
  std::vector<Expression*> stages_;
  Collector found_;

 public:
  Link* source = nullptr;  // a chain that leads to `end`
  Link* end = &found_;
};

Link& make_step(Assembler& assembler, const NodesPlan& plan, Link& next) {
  Scene& scene = assembler.scene();
  const bool is_for_elements = std::ranges::all_of(plan.tests, [&](const NodeTest& test) {
    return !(test.kinds & plan.axis_kinds & ~kElement);
  });
  switch (plan.relation) {
    case Relation::kAttribute:
      return assembler.make<Attributes>(scene, plan, next);
    case Relation::kChild:
      if (is_for_elements) return assembler.make<ChildElements>(scene, plan, next);
      return assembler.make<Children>(scene, plan, next);
    case Relation::kDescendant:
      if (plan.axis_kinds == kAttribute) return assembler.make<AttributesBelow>(scene, plan, next);
      if (is_for_elements) return assembler.make<DescendantElements>(scene, plan, next);
      return assembler.make<Descendants>(scene, plan, next);
    case Relation::kParent:
      return assembler.make<Parent>(scene, plan, next);
    case Relation::kAncestor:
      return assembler.make<Ancestors>(scene, plan, next);
    case Relation::kFollowingSibling:
      return assembler.make<FollowingSiblings>(scene, plan, next);
    case Relation::kPrecedingSibling:
      return assembler.make<PrecedingSiblings>(scene, plan, next);
    case Relation::kSelf:
      return assembler.make<Self>(scene, plan, next);
    default:
      throw std::invalid_argument("a program cannot look across the whole document");
  }
}

}  // namespace

Link& Assembler::path(const NodesPlan& plan, Link& end) {
  switch (plan.kind) {
    case NodesPlan::kHere:
      return end;
    case NodesPlan::kWhere:
      return path(plan.sources[0], make<Where>(expression(plan.ranking.where[0]), end));
    case NodesPlan::kUnion: {
      Union& all = make<Union>();
      for (const NodesPlan& part : plan.sources) all.parts.push_back(&path(part, end));
      return all;
    }
    case NodesPlan::kRanked: {
      Ranker& ranker = make<Ranker>(*this, plan.ranking, end);
      ranker.source = &path(plan.sources[0], *ranker.end);
      return ranker;
    }
    default:
      if (plan.ranking.stages.empty()) return path(plan.sources[0], make_step(*this, plan, end));
      Ranker& ranker = make<Ranker>(*this, plan.ranking, end);
      ranker.source = &make_step(*this, plan, *ranker.end);
      return path(plan.sources[0], ranker);
  }
}

}  // namespace spex
