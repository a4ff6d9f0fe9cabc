#include "engine/automaton.hpp"

#include <algorithm>

#include "programs/plan.hpp"

namespace spex {

namespace {

// Many patterns make each state large, so fewer are kept.
size_t state_cap(const Network& network) {
  constexpr size_t kBits = size_t{64} << 23;
  return std::clamp<size_t>(kBits / network.patterns.size(), 256, 4096);
}

}  // namespace

Automaton::Automaton(const Network& network)
    : tape_(network.tape.get()),
      index_(shared_for<PatternIndex>(network)),
      no_uri_(PatternIndex::number_of(index_->uris, "")),
      uri_count_(index_->uris.size()),
      least_cap_(state_cap(network)),
      root_(intern({}, kDocument, Name(), "")),
      cap_(least_cap_) {}

void Automaton::classify(const Name& name) {
  const std::pair key(PatternIndex::number_of(index_->prefixes, name.prefix),
                      PatternIndex::number_of(index_->locals, name.local));
  name.tape_bits = PatternIndex::tape_bit(key.second);
  name.memo = name_classes_.try_emplace(key, name_classes_.size()).first->second;
}

int32_t Automaton::classify(const Binding* binding) const {
  if (!binding) return no_uri_;
  if (binding->memo < 0) binding->memo = PatternIndex::number_of(index_->uris, binding->uri);
  return binding->memo;
}

State* Automaton::add_transition(State* parent, NodeKind kind, const Name& name,
                                 const Binding* binding) {
  const std::string_view uri = binding ? binding->uri : std::string_view();
  const size_t index = transition(kind, name, binding);
  if (index >= parent->next.size()) parent->next.resize(index + 1);
  return parent->next[index] = intern(parent->matched, kind, name, uri);
}

State* Automaton::intern(std::span<const int> of_parent, NodeKind kind, const Name& name,
                         std::string_view uri) {
  std::vector<uint64_t> bits;
  const auto [entry, is_new] =
      states_.try_emplace({kind, index_->match(of_parent, kind, name, uri, bits)});
  std::unique_ptr<State>& state = entry->second;
  if (!is_new) return state.get();
  state = std::make_unique<State>();
  state->patterns = std::move(bits);
  state->matched = entry->first.second;
  state->watchers = index_->watchers(state->matched);
  const auto [waking, names] = kind == kElement
                                   ? index_->prospects(state->matched, PatternIndex::kWatched)
                                   : PatternIndex::Prospects();
  state->waking_below = names | (waking & (kComment | kInstruction) ? kHasOtherNodes : 0);
  state->wakes_text = waking & kText;
  state->wakes_attributes = waking & kAttribute;
  state->wakes_namespaces = waking & kNamespace;
  state->is_busy = !state->watchers.empty() || state->wakes_attributes || state->wakes_namespaces;
  state->is_quiet = !state->is_busy && !state->wakes_text;
  if (tape_) note_programs(*state, kind);
  return state.get();
}

void Automaton::note_programs(State& state, NodeKind kind) const {
  for (size_t number = 0; number < tape_->programs.size(); ++number) {
    state.programs |= uint32_t(state.matches(tape_->programs[number].records)) << number;
  }
  if (kind != kElement) return;
  const auto [kinds, names] = index_->prospects(state.matched, PatternIndex::kRecords);
  state.records_below = names;
  state.record_kinds = kinds & (kAttribute | kText | kComment | kInstruction);
  state.is_barrier = state.matches(tape_->barrier);
  state.is_barrier_under_futures = state.matches(tape_->barrier_under_futures);
  state.is_awaited = state.matches(tape_->awaited);
}

void Automaton::forget_all_but(std::vector<State*> in_use) {
  std::ranges::sort(in_use);
  std::erase_if(states_, [&](const auto& entry) {
    return !std::ranges::binary_search(in_use, entry.second.get());
  });
  for (auto& [key, state] : states_) state->next.clear();
  cap_ = std::max(least_cap_, 2 * states_.size());
}

}  // namespace spex
