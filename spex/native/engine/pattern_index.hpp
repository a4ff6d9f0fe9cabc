// The patterns of a network, each listed under its operands. Matching a node then costs as much as
// the patterns that it matches, however many others there are.
#pragma once

#include <map>
#include <mutex>

#include "engine/network.hpp"
#include "scan/tape.hpp"

namespace spex {

class PatternIndex {
 public:
  using Numbering = std::map<std::string, int32_t, std::less<>>;  // from 1
  // The number of a name, a prefix or a URI, or 0 if no test mentions it.
  static int32_t number_of(const Numbering& numbering, std::string_view text);

  explicit PatternIndex(const Network& network);

  // The patterns that a node matches, in order, given those of its parent. Their bits are set too.
  std::vector<int> match(std::span<const int> of_parent, NodeKind kind, const Name& name,
                         std::string_view uri, std::vector<uint64_t>& bits) const;
  // The transducers to wake, each after its inputs.
  std::vector<int> watchers(std::span<const int> matched) const;
  // What can lie inside an element and match a pattern that is sought.
  struct Prospects {
    int kinds = 0;       // of its children, under some name
    uint32_t names = 0;  // Without one of these tape bits, nothing deeper can, nor a child element.
  };
  enum Goal { kWatched, kRecords };
  Prospects prospects(std::span<const int> of_parent, Goal goal) const;

  // The bit for a local name's number. The names that no test mentions share one bit.
  static uint32_t tape_bit(int32_t local) {
    return kFirstNameBit << (local ? 1 + (local - 1) % 29 : 0);
  }

  Numbering locals, prefixes, uris;

 private:
  struct Uses {
    std::vector<int> by_children;                  // patterns that every child then matches
    std::vector<int> by_same_node;                 // patterns that the node itself may match too
    std::vector<std::pair<int32_t, int>> by_name;  // `by_same_node` for one local name; sorted
    std::vector<int> watchers;
    // By Goal: whether the pattern is sought, and whether one that is built on it is.
    bool is_sought[2] = {}, leads_on[2] = {};
    int kinds[2] = {};  // by Goal: the kinds of nodes whose match can lead to a sought pattern
  };

  void add_pattern(int index);
  void number_names(const NodeTest& test);
  void trace_back(Goal goal);
  uint32_t names_below(std::span<const int> of_parent, Goal goal) const;

  const Network& network_;
  std::vector<Uses> uses_;
  std::vector<int> roots_;
};

// What is derived from a part of a network, built once for all the passes that run side by side.
template <class Derived, class Part>
std::shared_ptr<const Derived> shared_for(const Part& part) {
  static std::mutex mutex;
  static std::map<const Part*, std::weak_ptr<const Derived>> built;
  static size_t sweep_at = 16;
  const std::lock_guard lock(mutex);
  if (built.size() > sweep_at) {
    std::erase_if(built, [](const auto& entry) { return entry.second.expired(); });
    sweep_at = 16 + 2 * built.size();
  }
  std::shared_ptr<const Derived> derived = built[&part].lock();
  if (!derived) built[&part] = derived = std::make_shared<const Derived>(part);
  return derived;
}

}  // namespace spex
