#include "engine/automaton.hpp"

#include <algorithm>

namespace spex {

namespace {

constexpr size_t kMostStates = 4096;

template <class Numbering>
int32_t number_of(const Numbering& numbering, std::string_view text) {
  const auto found = numbering.find(text);
  return found == numbering.end() ? 0 : found->second;
}

bool accepts(const NodeTest& test, NodeKind kind, const Name* name, std::string_view uri) {
  if (!(test.kinds & kind)) return false;
  return !name ||
         ((!test.local || *test.local == name->local) &&
          (!test.prefix || *test.prefix == name->prefix) && (!test.uri || *test.uri == uri));
}

}  // namespace

Automaton::Automaton(const Network& network) : network_(network), cap_(kMostStates) {
  for (const Pattern& pattern : network.patterns) {
    for (const NodeTest& test : pattern.tests) {
      if (test.local) locals_.try_emplace(*test.local, locals_.size() + 1);
      if (test.prefix) prefixes_.try_emplace(*test.prefix, prefixes_.size() + 1);
      if (test.uri) uris_.try_emplace(*test.uri, uris_.size() + 1);
    }
  }
  uri_count_ = uris_.size();
  no_uri_ = number_of(uris_, "");
  const Name nameless;
  root_ = intern(match(nullptr, kDocument, &nameless, ""), kDocument);
}

int32_t Automaton::classify(const Name& name) {
  const std::pair key(number_of(prefixes_, name.prefix), number_of(locals_, name.local));
  return name_classes_.try_emplace(key, name_classes_.size()).first->second;
}

int32_t Automaton::classify(const Binding* binding) const {
  if (!binding) return no_uri_;
  if (binding->memo < 0) binding->memo = number_of(uris_, binding->uri);
  return binding->memo;
}

State* Automaton::add_transition(State* parent, NodeKind kind, const Name& name,
                                 const Binding* binding) {
  const std::string_view uri = binding ? binding->uri : std::string_view();
  const size_t index = transition(kind, name, binding);
  if (index >= parent->next.size()) parent->next.resize(index + 1);
  return parent->next[index] = intern(match(parent, kind, &name, uri), kind);
}

std::vector<uint64_t> Automaton::match(const State* parent, NodeKind kind, const Name* name,
                                       std::string_view uri) const {
  State state;
  state.patterns.resize((network_.patterns.size() + 63) / 64);
  for (size_t index = 0; index < network_.patterns.size(); ++index) {
    const Pattern& pattern = network_.patterns[index];
    bool here =
        std::ranges::any_of(pattern.operands, [&](int each) { return state.matches(each); });
    if (pattern.kind == Pattern::kRoot) {
      here = kind == kDocument;
    } else if (pattern.kind == Pattern::kChild) {
      here = parent && parent->matches(pattern.operands[0]);
    } else if (pattern.kind == Pattern::kWithin) {
      here = here || (parent && parent->matches(index));
    } else if (pattern.kind == Pattern::kTest) {
      here = here && std::ranges::any_of(pattern.tests, [&](const NodeTest& test) {
               return accepts(test, kind, name, uri);
             });
    }
    state.patterns[index / 64] |= uint64_t(here) << index % 64;
  }
  return std::move(state.patterns);
}

std::vector<int> Automaton::watchers(const State& state) const {
  std::vector<int> found;
  for (size_t index = 0; index < network_.transducers.size(); ++index) {
    const TransducerSpec& spec = network_.transducers[index];
    if (!spec.instant && state.matches(spec.watch)) found.push_back(index);
  }
  return found;
}

State* Automaton::intern(std::vector<uint64_t> patterns, NodeKind kind) {
  std::unique_ptr<State>& state = states_[{kind, patterns}];
  if (state) return state.get();
  state = std::make_unique<State>();
  state->patterns = std::move(patterns);
  state->watchers = watchers(*state);
  if (kind == kElement) {
    const auto can_wake = [&](NodeKind child_kind) {
      State child;
      child.patterns = match(state.get(), child_kind, nullptr, "");
      return !watchers(child).empty();
    };
    state->wakes_text = can_wake(kText);
    state->wakes_attributes = can_wake(kAttribute);
    state->wakes_namespaces = can_wake(kNamespace);
  }
  state->is_busy = !state->watchers.empty() || state->wakes_attributes || state->wakes_namespaces;
  return state.get();
}

void Automaton::forget_all_but(std::vector<State*> in_use) {
  std::ranges::sort(in_use);
  std::erase_if(states_, [&](const auto& entry) {
    return !std::ranges::binary_search(in_use, entry.second.get());
  });
  for (auto& [key, state] : states_) state->next.clear();
  cap_ = std::max(kMostStates, 2 * states_.size());
}

}  // namespace spex
