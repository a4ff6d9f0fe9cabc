// The programs for the tape, as the planner made them: see spex/plan/tape.py and logical.py.
#pragma once

#include "engine/network.hpp"

namespace spex {

struct ValuePlan;

struct RankingPlan {
  static constexpr int64_t kAny = 0, kOnlyTheLast = -1;

  std::vector<ValuePlan> where, stages;  // There is one filter at most.
  std::vector<int64_t> limits;           // for each stage: the highest position that can pass
};

struct NodesPlan {
  enum Kind { kHere, kStep, kWhere, kRanked, kUnion } kind = kHere;
  std::vector<NodesPlan> sources;
  RankingPlan ranking;  // A kWhere has its predicate here. A kRanked without stages sorts.

  // The fields of a kStep.
  Relation relation = Relation::kSelf;
  bool has_self = false;
  int axis_kinds = 0;
  std::vector<NodeTest> tests;
};

struct ValuePlan {
  enum Kind { kConstant, kOwn, kApply, kFold } kind = kConstant;
  std::string name;
  Scalar constant;                  // also the literal of a kOwn, and the default of a kFold
  std::vector<ValuePlan> operands;  // A kFold has one: its value at each node.
  NodesPlan nodes;                  // of a kFold
  uint32_t cap = 0;
};

struct ProgramPlan {
  int sink, records;
  NodesPlan nodes;
  std::vector<ValuePlan> values;
  std::vector<std::string> needs;
};

struct TapePlan {
  std::vector<ProgramPlan> programs;
  int barrier, barrier_under_futures, awaited;
  std::vector<NodeTest> tests;  // of all the steps
};

}  // namespace spex
