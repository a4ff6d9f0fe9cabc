#include "engine/leaves.hpp"

#include <algorithm>

#include "engine/specs.hpp"

namespace spex {

namespace {

const AxisSpec* axis_of(const TransducerSpec& spec) {
  return spec.is_instant() ? nullptr : std::any_cast<AxisSpec>(&spec.fields);
}

bool folds_only_content(const TransducerSpec& spec) {
  const AxisSpec* const axis = axis_of(spec);
  return axis && !axis->own &&
         (axis->relation == Relation::kChild || axis->relation == Relation::kDescendant);
}

bool ranks_ancestors(const TransducerSpec& spec) {
  const auto* const ranker = std::any_cast<RankerSpec>(&spec.fields);
  return ranker && ranker->relation == Relation::kAncestor;
}

}  // namespace

std::vector<int> needs_at_leaves(const Network& network) {
  const std::vector<TransducerSpec>& specs = network.transducers;
  std::vector<bool> falses;
  std::vector<int> needs;
  const auto is_false = [&](int index) { return index != kAlways && falses[index]; };
  const auto gives_false = [&](const TransducerSpec& spec) {
    if (spec.kind == "scope" || spec.kind == "and")
      return std::ranges::any_of(spec.inputs, is_false);
    if (spec.kind == "or") return std::ranges::all_of(spec.inputs, is_false);
    if (spec.kind == "choose") return ranks_ancestors(spec) && !spec.as<RankerSpec>().own;
    if (spec.kind == "constant") return spec.as<ConstantSpec>().value == Scalar(false);
    if (spec.kind == "value-of") {
      return spec.inputs[0] != kAlways && folds_only_content(specs[spec.inputs[0]]) &&
             is_false(spec.inputs[1]);
    }
    return folds_only_content(spec) && spec.fold.kind == FoldKind::kAny;
  };
  const auto is_idle = [&](const TransducerSpec& spec) {
    if (spec.kind == "out") return is_false(spec.inputs[0]);
    const AxisSpec* const axis = axis_of(spec);
    return axis && (axis->relation == Relation::kParent || axis->relation == Relation::kAncestor ||
                    is_false(spec.inputs[0]) ||
                    (spec.fold.kind == FoldKind::kAny && is_false(spec.inputs[1])));
  };
  for (const TransducerSpec& spec : specs) {
    needs.push_back(ranks_ancestors(spec) ? spec.as<RankerSpec>().context.value_or(kNowhere)
                    : is_idle(spec)       ? kNowhere
                                          : kAlways);
    falses.push_back(gives_false(spec));
  }
  return needs;
}

}  // namespace spex
