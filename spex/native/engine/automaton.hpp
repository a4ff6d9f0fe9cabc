// All the patterns of a network as one deterministic automaton, built as names are met.
//
// A state is the set of patterns that a node matches, and lists the transducers to wake. Names
// that no test tells apart share a symbol, so endless distinct names add nothing. States are
// capped: past the cap, all but those of the open elements are forgotten.
#pragma once

#include <map>

#include "engine/pattern_index.hpp"

namespace spex {

struct State {
  bool matches(int pattern) const { return patterns[pattern / 64] >> pattern % 64 & 1; }

  std::vector<State*> next;  // by symbol and kind
  // Unless an element has one of these tape bits, nothing inside wakes anyone, apart from its text.
  uint32_t waking_below = 0;
  uint32_t records_below = 0;  // The bits without which no element inside is or has a record.
  uint32_t programs = 0;       // a bit for each program whose records have this state
  uint8_t record_kinds = 0;    // of its children and attributes that may be records, elements aside
  bool is_barrier = false, is_barrier_under_futures = false, is_awaited = false;
  bool is_quiet = false;  // Neither it nor its attributes nor its text wake anyone.
  bool is_busy = false;   // for an element: it, an attribute or a namespace node wakes someone
  bool wakes_text = false, wakes_attributes = false, wakes_namespaces = false;
  uint64_t ignored_attributes = 0;  // the memo bits of names that are known to wake nobody here
  std::vector<int> watchers;
  std::vector<uint64_t> patterns;  // as bits
  std::span<const int> matched;    // `patterns` as a list
};

class Automaton {
 public:
  explicit Automaton(const Network& network);

  State* root() const { return root_; }

  // Nameless kinds take an empty name.
  State* step(State* parent, NodeKind kind, const Name& name, const Binding* binding) {
    State* const known = lookup(parent, kind, name, binding);
    return known ? known : add_transition(parent, kind, name, binding);
  }
  State* lookup(const State* parent, NodeKind kind, const Name& name, const Binding* binding) {
    const size_t index = transition(kind, name, binding);
    return index < parent->next.size() ? parent->next[index] : nullptr;
  }

  // For a name that was looked up: a bit that stands for all names with its transitions, or 0.
  uint64_t bit_of(const Name& name) const {
    return name.memo_bit = !uri_count_ && name.memo < 64 ? uint64_t{1} << name.memo : 0;
  }

  // Names that no test tells apart have one symbol.
  int32_t symbol_of(const Name& name) {
    if (name.memo < 0) [[unlikely]] {
      classify(name);
    }
    return name.memo;
  }
  size_t most_symbols() const {
    return (index_->locals.size() + 1) * (index_->prefixes.size() + 1);
  }
  uint32_t tape_bit(std::string_view local) const {
    return PatternIndex::tape_bit(PatternIndex::number_of(index_->locals, local));
  }

  bool tests_uris() const { return uri_count_; }
  bool is_full() const { return states_.size() > cap_; }
  void forget_all_but(std::vector<State*> in_use);

 private:
  static constexpr size_t kKinds = 8;

  size_t transition(NodeKind kind, const Name& name, const Binding* binding) {
    size_t symbol = symbol_of(name);
    if (uri_count_) symbol = symbol * (uri_count_ + 1) + classify(binding);
    return symbol * kKinds + std::countr_zero(unsigned(kind));
  }
  void classify(const Name& name);
  int32_t classify(const Binding* binding) const;

  State* add_transition(State* parent, NodeKind kind, const Name& name, const Binding* binding);
  State* intern(std::span<const int> of_parent, NodeKind kind, const Name& name,
                std::string_view uri);

  void note_programs(State& state, NodeKind kind) const;

  const TapePlan* const tape_;
  const std::shared_ptr<const PatternIndex> index_;
  const int32_t no_uri_, uri_count_;
  const size_t least_cap_;
  std::map<std::pair<int32_t, int32_t>, int32_t> name_classes_;
  std::map<std::pair<NodeKind, std::vector<int>>, std::unique_ptr<State>> states_;
  State* root_;
  size_t cap_;
};

}  // namespace spex
