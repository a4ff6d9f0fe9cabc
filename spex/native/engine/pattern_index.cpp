#include "engine/pattern_index.hpp"

#include <algorithm>

#include "programs/plan.hpp"

namespace spex {

namespace {

bool accepts(const Pattern& pattern, NodeKind kind, const Name& name, std::string_view uri) {
  return pattern.kind != Pattern::kTest ||
         std::ranges::any_of(pattern.tests, [&](const NodeTest& test) {
           return test.kinds & kind && (!test.local || *test.local == name.local) &&
                  (!test.prefix || *test.prefix == name.prefix) && (!test.uri || *test.uri == uri);
         });
}

}  // namespace

int32_t PatternIndex::number_of(const Numbering& numbering, std::string_view text) {
  const auto found = numbering.find(text);
  return found == numbering.end() ? 0 : found->second;
}

PatternIndex::PatternIndex(const Network& network)
    : network_(network), uses_(network.patterns.size()) {
  for (size_t index = 0; index < uses_.size(); ++index) add_pattern(index);
  for (Uses& uses : uses_) std::ranges::sort(uses.by_name);
  for (size_t index = 0; index < network.transducers.size(); ++index) {
    const TransducerSpec& spec = network.transducers[index];
    if (!spec.is_instant() && spec.watch != kNowhere) uses_[spec.watch].watchers.push_back(index);
  }
  for (Uses& uses : uses_) uses.is_sought[kWatched] = !uses.watchers.empty();
  trace_back(kWatched);
  if (!network.tape) return;
  for (const NodeTest& test : network.tape->tests) number_names(test);
  for (const ProgramPlan& program : network.tape->programs)
    uses_[program.records].is_sought[kRecords] = true;
  trace_back(kRecords);
}

void PatternIndex::number_names(const NodeTest& test) {
  if (test.prefix) prefixes.try_emplace(*test.prefix, prefixes.size() + 1);
  if (test.uri) uris.try_emplace(*test.uri, uris.size() + 1);
  if (test.local) locals.try_emplace(*test.local, locals.size() + 1);
}

void PatternIndex::add_pattern(int index) {
  const Pattern& pattern = network_.patterns[index];
  if (pattern.kind == Pattern::kRoot) roots_.push_back(index);
  if (pattern.kind == Pattern::kWithin) uses_[index].by_children.push_back(index);
  for (const int operand : pattern.operands) {
    Uses& uses = uses_[operand];
    if (pattern.kind == Pattern::kChild) {
      uses.by_children.push_back(index);
    } else if (pattern.kind != Pattern::kTest) {
      uses.by_same_node.push_back(index);
    }
    for (const NodeTest& test : pattern.tests) {
      number_names(test);
      if (test.local) {
        uses.by_name.emplace_back(number_of(locals, *test.local), index);
      } else {
        uses.by_same_node.push_back(index);
      }
    }
  }
}

void PatternIndex::trace_back(Goal goal) {
  for (size_t index = uses_.size(); index-- > 0;) {
    const Pattern& pattern = network_.patterns[index];
    Uses& uses = uses_[index];
    int& kinds = uses.kinds[goal];
    if (uses.is_sought[goal]) kinds = ~0;
    uses.leads_on[goal] |= uses.is_sought[goal];
    for (const int operand : pattern.operands) uses_[operand].leads_on[goal] |= uses.leads_on[goal];
    if (pattern.kind == Pattern::kChild) continue;
    int passing = pattern.kind == Pattern::kTest ? 0 : ~0;
    for (const NodeTest& test : pattern.tests) passing |= test.kinds;
    for (const int operand : pattern.operands) uses_[operand].kinds[goal] |= kinds & passing;
  }
}

std::vector<int> PatternIndex::match(std::span<const int> of_parent, NodeKind kind,
                                     const Name& name, std::string_view uri,
                                     std::vector<uint64_t>& bits) const {
  bits.assign((uses_.size() + 63) / 64, 0);
  std::vector<int> matched;
  const auto offer = [&](int index) {
    const uint64_t bit = uint64_t{1} << index % 64;
    if (bits[index / 64] & bit || !accepts(network_.patterns[index], kind, name, uri)) return;
    bits[index / 64] |= bit;
    matched.push_back(index);
  };
  if (kind == kDocument) std::ranges::for_each(roots_, offer);
  for (const int index : of_parent) std::ranges::for_each(uses_[index].by_children, offer);
  const int32_t local = number_of(locals, name.local);
  for (size_t done = 0; done < matched.size(); ++done) {
    const Uses& uses = uses_[matched[done]];
    std::ranges::for_each(uses.by_same_node, offer);
    const auto named =
        std::ranges::equal_range(uses.by_name, local, {}, &std::pair<int32_t, int>::first);
    for (const auto& [_, index] : named) offer(index);
  }
  std::ranges::sort(matched);
  return matched;
}

std::vector<int> PatternIndex::watchers(std::span<const int> matched) const {
  std::vector<int> found;
  for (const int index : matched) {
    found.insert(found.end(), uses_[index].watchers.begin(), uses_[index].watchers.end());
  }
  std::ranges::sort(found);
  return found;
}

PatternIndex::Prospects PatternIndex::prospects(std::span<const int> of_parent, Goal goal) const {
  int kinds = 0;
  for (const int parent : of_parent) {
    for (const int index : uses_[parent].by_children) kinds |= uses_[index].kinds[goal];
  }
  return {kinds, names_below(of_parent, goal)};
}

// Follows the patterns that the nodes inside could match if no element had a name that is tested.
// Any other way to a sought pattern passes a first test of a name, whose bit is collected.
uint32_t PatternIndex::names_below(std::span<const int> of_parent, Goal goal) const {
  constexpr uint32_t kAll = ~kHasReferences, kTested = ~(2 * kFirstNameBit - 1);
  std::vector<std::pair<int, bool>> waiting;  // each with whether it is for more than a child
  std::vector<bool> is_seen(2 * uses_.size());
  const auto reach = [&](int index, bool is_deeper) {
    if (!uses_[index].leads_on[goal] || is_seen[2 * index + is_deeper]) return;
    is_seen[2 * index + is_deeper] = true;
    waiting.emplace_back(index, is_deeper);
  };
  for (const int parent : of_parent) {
    for (const int index : uses_[parent].by_children) reach(index, false);
  }
  uint32_t names = 0;
  while (!waiting.empty()) {
    const auto [index, is_deeper] = waiting.back();
    waiting.pop_back();
    const Uses& uses = uses_[index];
    if (uses.is_sought[goal]) return kAll;
    for (const int child : uses.by_children) reach(child, true);
    const auto pass = [&](int next, int32_t local) {
      if (!uses_[next].leads_on[goal]) return;
      const Pattern& pattern = network_.patterns[next];
      if (pattern.kind != Pattern::kTest) return reach(next, is_deeper);
      for (const NodeTest& test : pattern.tests) {
        if (test.kinds & kElement && test.local)
          names |= tape_bit(local ? local : number_of(locals, *test.local));
        const bool passes_unnamed = test.kinds & kElement && !test.local;
        if (passes_unnamed || (is_deeper && test.kinds & ~kParentKinds)) reach(next, is_deeper);
      }
    };
    for (const int next : uses.by_same_node) pass(next, 0);
    for (const auto& [local, next] : uses.by_name) {
      pass(next, local);
      if ((names & kTested) == kTested) return kAll;
    }
  }
  return names;
}

}  // namespace spex
