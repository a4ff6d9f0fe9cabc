// The network as the planner made it: see spex/plan/transducers/ and spex/plan/patterns.py.
#pragma once

#include <any>
#include <optional>
#include <variant>

#include "futures/folds.hpp"

namespace spex {

enum NodeKind : uint8_t {
  kDocument = 1,
  kElement = 2,
  kAttribute = 4,
  kText = 8,
  kComment = 16,
  kInstruction = 32,
  kNamespace = 64,
};
constexpr int kParentKinds = kDocument | kElement;
constexpr int kChildKinds = kElement | kText | kComment | kInstruction;

constexpr int kAlways = -1;
constexpr int kNowhere = 0;

using Scalar = std::variant<std::monostate, bool, double, std::string>;

struct NodeTest {
  bool accepts_name(std::string_view its_prefix, std::string_view its_local) const {
    return (!local || *local == its_local) && (!prefix || *prefix == its_prefix);
  }

  int kinds;
  std::optional<std::string> local, prefix, uri;
};

struct Pattern {
  enum Kind { kNever, kRoot, kChild, kWithin, kTest, kUnion } kind;
  std::vector<int> operands;
  std::vector<NodeTest> tests;
};

struct Stage {
  uint32_t limit;
  bool needs_last, from_far_end;
};

enum class Relation : uint8_t {
  kSelf,
  kParent,
  kAncestor,
  kPrecedingSibling,
  kPreceding,
  kChild,
  kAttribute,
  kDescendant,
  kFollowingSibling,
  kFollowing,
};

// The fields of `step` and `gather`. Those of the other kinds are in specs.hpp.
struct AxisSpec {
  Relation relation;
  std::optional<int> guard;  // of a step
  int own;
  bool instant;
};

// What every kind has. The wiring is that of spex/plan/shortcuts.py.
struct TransducerSpec {
  template <class Fields>
  const Fields& as() const {
    return std::any_cast<const Fields&>(fields);
  }
  bool is_instant() const {
    const auto* const axis = std::any_cast<AxisSpec>(&fields);
    return axis && axis->instant;
  }

  std::string kind;
  std::vector<int> inputs;      // in the order of the kind's fields
  std::vector<int> predicates;  // of its stages
  bool is_shared = false;
  int watch = kNowhere;
  FoldSpec fold;
  std::any fields;  // the kind's own
};

// Runs a function of spex.plan.functions that the native engine has no twin of.
using HostFunctions =
    std::function<Scalar(const std::string& name, const std::vector<std::string_view>& arguments)>;

struct TapePlan;

struct Network {
  std::vector<TransducerSpec> transducers;
  std::vector<Pattern> patterns;
  int result_kinds = 0;
  std::shared_ptr<const TapePlan> tape;  // null if there are no programs
  HostFunctions call_host;
};

}  // namespace spex
