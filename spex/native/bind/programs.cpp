#include "bind/programs.hpp"

#include "bind/loading.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

nb::object class_name(nb::handle object) { return object.type().attr("__name__"); }

class Loader {
 public:
  explicit Loader(std::vector<NodeTest>& tests) : tests_(tests) {}

  ProgramPlan program(nb::handle plan) {
    return {load_field<int>(plan, "sink"), load_field<int>(plan, "records"),
            nodes(plan.attr("nodes")), values(plan.attr("values")),
            load_list(plan.attr("needs"), load_string)};
  }

 private:
  std::vector<ValuePlan> values(nb::handle plans) {
    return load_list(plans, [this](nb::handle each) { return value(each); });
  }

  ValuePlan value(nb::handle plan) {
    ValuePlan loaded;
    loaded.kind =
        load_choice<ValuePlan::Kind>(class_name(plan), {"Constant", "Own", "Apply", "Fold"});
    if (loaded.kind != ValuePlan::kConstant) loaded.name = load_string(plan.attr("name"));
    switch (loaded.kind) {
      case ValuePlan::kConstant:
        loaded.constant = load_scalar(plan.attr("value"));
        break;
      case ValuePlan::kOwn:
        loaded.constant = load_scalar(plan.attr("argument"));
        break;
      case ValuePlan::kApply:
        loaded.operands = values(plan.attr("arguments"));
        break;
      case ValuePlan::kFold:
        loaded.constant = load_scalar(plan.attr("default"));
        loaded.operands.push_back(value(plan.attr("value")));
        loaded.nodes = nodes(plan.attr("nodes"));
        loaded.cap = load_field<uint32_t>(plan, "cap");
    }
    return loaded;
  }

  NodesPlan nodes(nb::handle plan) {
    NodesPlan loaded;
    loaded.kind = load_choice<NodesPlan::Kind>(class_name(plan),
                                               {"Origin", "Step", "Where", "Ranked", "Union"});
    if (loaded.kind == NodesPlan::kUnion) {
      loaded.sources =
          load_list(plan.attr("parts"), [this](nb::handle each) { return nodes(each); });
    } else if (loaded.kind != NodesPlan::kHere) {
      loaded.sources.push_back(nodes(plan.attr("source")));
    }
    if (loaded.kind == NodesPlan::kWhere)
      loaded.ranking.where.push_back(value(plan.attr("predicate")));
    if (const nb::object ranked = nb::getattr(plan, "ranking", nb::none()); !ranked.is_none()) {
      loaded.ranking = ranking(ranked);
    }
    if (loaded.kind == NodesPlan::kStep) load_step(plan, loaded);
    return loaded;
  }

  RankingPlan ranking(nb::handle plan) {
    RankingPlan loaded{{}, values(plan.attr("stages")), load_numbers<int64_t>(plan.attr("limits"))};
    ValuePlan where = value(plan.attr("where"));
    if (where.kind != ValuePlan::kConstant || where.constant != Scalar(true))
      loaded.where.push_back(std::move(where));
    return loaded;
  }

  void load_step(nb::handle step, NodesPlan& loaded) {
    const nb::object axis = step.attr("axis");
    loaded.relation = load_relation(axis.attr("removesuffix")("-or-self"));
    loaded.has_self = load_string(axis).ends_with("self");
    loaded.axis_kinds = load_field<int>(step, "kinds");
    loaded.tests = load_list(step.attr("tests"), load_test);
    tests_.insert(tests_.end(), loaded.tests.begin(), loaded.tests.end());
  }

  std::vector<NodeTest>& tests_;
};

}  // namespace

std::shared_ptr<const TapePlan> load_tape_plan(nb::handle plan) {
  if (plan.is_none()) return nullptr;
  TapePlan loaded{{},
                  load_field<int>(plan, "barrier"),
                  load_field<int>(plan, "barrier_under_futures"),
                  load_field<int>(plan, "awaited"),
                  {}};
  Loader loader(loaded.tests);
  loaded.programs =
      load_list(plan.attr("programs"), [&](nb::handle each) { return loader.program(each); });
  return loaded.programs.empty() ? nullptr : std::make_shared<const TapePlan>(std::move(loaded));
}

}  // namespace spex
