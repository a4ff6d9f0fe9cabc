// The network as the planner made it: see spex/plan/network.py and spex/plan/patterns.py.
#pragma once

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
  int kinds;
  std::optional<std::string> local, prefix, uri;
};

struct Pattern {
  enum Kind { kNever, kRoot, kChild, kWithin, kTest, kUnion } kind;
  std::vector<int> operands;
  std::vector<NodeTest> tests;
};

struct Stage {
  int predicate;
  uint32_t limit;
  bool needs_last, from_far_end;
};

struct TransducerSpec {
  std::string kind, name;
  std::vector<int> inputs;
  Scalar constant;
  FoldSpec fold;
  int watch = kNowhere, guard = kNowhere, own = kNowhere, context = kNowhere;
  std::vector<Stage> stages;
  bool instant = false;
  std::vector<Scalar> parameters;
};

// Runs a function of spex.plan.functions that the native engine has no twin of.
using HostFunctions =
    std::function<Scalar(const std::string& name, const std::vector<std::string_view>& arguments)>;

struct Network {
  std::vector<TransducerSpec> transducers;
  std::vector<Pattern> patterns;
  int result_kinds = 0;
  HostFunctions call_host;
};

}  // namespace spex
