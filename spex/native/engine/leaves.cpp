#include "engine/leaves.hpp"

#include <algorithm>

namespace spex {

namespace {

bool is_axis(const TransducerSpec& spec) {
  return (spec.kind == "step" || spec.kind == "gather") && !spec.instant;
}

bool folds_only_content(const TransducerSpec& spec) {
  return is_axis(spec) && !spec.own && (spec.name == "child" || spec.name == "descendant");
}

bool ranks_ancestors(const TransducerSpec& spec) {
  return (spec.kind == "choose" || spec.kind == "rank") && spec.name == "ancestor";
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
    if (spec.kind == "choose") return ranks_ancestors(spec) && !spec.own;
    if (spec.kind == "constant") return spec.constant == Scalar(false);
    if (spec.kind == "value-of") {
      return spec.inputs[0] != kAlways && folds_only_content(specs[spec.inputs[0]]) &&
             is_false(spec.inputs[1]);
    }
    return folds_only_content(spec) && spec.fold.kind == FoldKind::kAny;
  };
  const auto is_idle = [&](const TransducerSpec& spec) {
    if (spec.kind == "out") return is_false(spec.inputs[0]);
    return is_axis(spec) &&
           (spec.name == "parent" || spec.name == "ancestor" || is_false(spec.inputs[0]) ||
            (spec.fold.kind == FoldKind::kAny && is_false(spec.inputs[1])));
  };
  for (const TransducerSpec& spec : specs) {
    needs.push_back(ranks_ancestors(spec) ? spec.context : is_idle(spec) ? kNowhere : kAlways);
    falses.push_back(gives_false(spec));
  }
  return needs;
}

}  // namespace spex
