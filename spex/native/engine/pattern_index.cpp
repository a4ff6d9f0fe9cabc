#include "engine/pattern_index.hpp"

#include <algorithm>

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
  find_waking_kinds();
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
      if (test.prefix) prefixes.try_emplace(*test.prefix, prefixes.size() + 1);
      if (test.uri) uris.try_emplace(*test.uri, uris.size() + 1);
      if (test.local) {
        const int32_t local = locals.try_emplace(*test.local, locals.size() + 1).first->second;
        uses.by_name.emplace_back(local, index);
      } else {
        uses.by_same_node.push_back(index);
      }
    }
  }
}

void PatternIndex::find_waking_kinds() {
  for (size_t index = uses_.size(); index-- > 0;) {
    const Pattern& pattern = network_.patterns[index];
    int& kinds = uses_[index].waking_kinds;
    if (!uses_[index].watchers.empty()) kinds = ~0;
    if (pattern.kind == Pattern::kChild) continue;
    int passing = pattern.kind == Pattern::kTest ? 0 : ~0;
    for (const NodeTest& test : pattern.tests) passing |= test.kinds;
    for (const int operand : pattern.operands) uses_[operand].waking_kinds |= kinds & passing;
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

int PatternIndex::waking_children(std::span<const int> of_parent) const {
  int kinds = 0;
  for (const int parent : of_parent) {
    for (const int index : uses_[parent].by_children) kinds |= uses_[index].waking_kinds;
  }
  return kinds;
}

}  // namespace spex
