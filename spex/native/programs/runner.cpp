#include "programs/runner.hpp"

#include <algorithm>

namespace spex {

namespace {

// Work is counted in nodes that are looked at. Futures cost about as much as this for each node.
constexpr int64_t kWorkForEachNode = 16, kWorkForEachPart = 2, kFreeWork = 2000;

}  // namespace

ProgramRunner::ProgramRunner(NodeStream& stream, std::span<const TransducerPointer> transducers)
    : stream_(stream), scene_(stream.network, stream.automaton, stream.runtime) {
  for (const ProgramPlan& plan : stream.network.tape->programs) {
    TapeSink* const taker = &dynamic_cast<TapeSink&>(*transducers[plan.sink]);
    if (sinks_.empty() || sinks_.back()->taker != taker) {  // Its programs are neighbours.
      Sink& sink =
          *sinks_.emplace_back(&all_sinks_.emplace_back(transducers[plan.sink].get(), taker));
      for (const ValuePlan& value : plan.values)
        sink.columns.push_back(&assembler_.expression(value));
    }
    uint32_t needs = 0;
    for (const std::string& name : plan.needs) needs |= stream.automaton.tape_bit(name);
    programs_.push_back({&assembler_.path(plan.nodes, sinks_.back()->found), needs});
    common_needs_ &= needs;
  }
  work_for_each_node_ = kWorkForEachNode + kWorkForEachPart * assembler_.size();
}

bool ProgramRunner::feeds(const Transducer& transducer) const {
  return std::ranges::any_of(sinks_,
                             [&](const Sink* sink) { return sink->transducer == &transducer; });
}

ProgramRunner::Outcome ProgramRunner::run(Tape& tape, const TapeNode& element, State* state) {
  if (refused_until_) [[unlikely]] {
    if (tape.offset(element.at) <= refused_until_) return Outcome::kRefused;
    refused_until_ = 0;
  }
  for (Sink* sink : sinks_) {
    if (!sink->taker->takes_results()) return Outcome::kRefused;
    sink->found.spots.clear();
  }
  scene_.tape = &tape;
  scene_.top = &element;
  const int64_t attributes = tape.attributes(*element.end()) - tape.attributes(element);
  const int64_t bytes = element.close - element.at;
  scene_.budget = kFreeWork + work_for_each_node_ * (element.size + attributes + bytes / 32);
  bool has_results = false;
  const auto refuse = [&] {
    for (Sink* sink : sinks_) sink->values.clear();
    refused_until_ = tape.offset(element.close);
    return Outcome::kRefused;
  };
  try {
    search(&element, state);
    for (Sink* sink : sinks_) {
      if (sink->found.spots.empty()) continue;
      has_results = true;
      find_values(*sink);
    }
  } catch (const TooMuchWork&) {
    return refuse();
  } catch (const InputError&) {
    return refuse();  // The network gives the results before it, and knows its place.
  }
  if (!has_results) return Outcome::kNoResults;
  for (Sink* sink : sinks_) {
    if (sink->cell_count) {
      hand_over_cells(*sink);
    } else if (sink->columns.size() != 1 || !sink->taker->take_values(sink->values)) {
      hand_over(*sink);
    }
    stream_.steps += sink->found.spots.size();
    sink->values.clear();
  }
  return Outcome::kResults;
}

// Goes only where the names on the tape leave room for a record.
inline void ProgramRunner::search(const TapeNode* node, State* state) {
  frames_.clear();
  Frame parent{node->end(), nullptr};
  for (const uint32_t needs = common_needs_;;) {
    const uint32_t names = node->names;
    const bool is_promising = (names & needs) == needs;
    if (is_promising) {
      if (state->programs) run_programs(state->programs, {node}, names);
      if (state->record_kinds) search_parts(node, state);
    }
    if (is_promising && names & state->records_below) {
      frames_.push_back(std::exchange(parent, {node->end(), state}));
      ++node;
    } else {
      node = node->end();
    }
    for (;; node = node->end()) {
      for (; node == parent.end; frames_.pop_back()) {
        if (frames_.empty()) return;
        parent = frames_.back();
      }
      // A name has all the bits until it is classified, and would hide what its parents lack.
      if (node->name->memo < 0 && node->kind() == TapeKind::kElement) [[unlikely]] {
        scene_.automaton.symbol_of(*node->name);
      }
      const bool may_have_record =
          (node->names | node->name->tape_bits) & parent.state->records_below;
      if (may_have_record && (node->names & needs) == needs && node->kind() == TapeKind::kElement)
        break;
    }
    state = step(parent.state, kElement, *node->name, scene_.tape->binding(node->binding));
  }
}

inline State* ProgramRunner::step(State* parent, NodeKind kind, const Name& name,
                                  const Binding* binding) {
  Automaton& automaton = scene_.automaton;
  if (State* const known = automaton.lookup(parent, kind, name, binding)) [[likely]] {
    return known;
  }
  if (automaton.is_full()) throw TooMuchWork();  // Only the machine knows which states are in use.
  return automaton.step(parent, kind, name, binding);
}

inline void ProgramRunner::run_programs(uint32_t chosen, Spot record, uint32_t names) {
  for (; chosen; chosen &= chosen - 1) {
    const Program& program = programs_[std::countr_zero(chosen)];
    if ((names & program.needs) == program.needs) program.path->visit(record);
  }
}

// Runs the programs at those attributes and children of an element that are no elements.
void ProgramRunner::search_parts(const TapeNode* element, State* state) {
  if (state->record_kinds & kAttribute) {
    const StartTag tag(*scene_.tape, *element);
    uint64_t& ignored = state->ignored_attributes;
    for (size_t index = 0; (index = tag.next_attribute(index, ignored)) < tag.attribute_count();
         ++index) {
      const Name& name = tag.attribute_name(index);
      const State* const own = step(state, kAttribute, name, tag.attribute_binding(index));
      if (!own->is_busy && !own->programs) ignored |= scene_.automaton.bit_of(name);
      run_programs(own->programs, {element, uint32_t(Spot::kAttributes + index)}, 0);
    }
  }
  if (!(state->record_kinds & ~kAttribute)) return;
  for (Spot child = first_child(element); child; child = next_child(element, child)) {
    const NodeKind kind = child.kind();
    if (!(state->record_kinds & kind)) continue;
    const Name& name = kind == kInstruction ? scene_.name_of(child) : stream_.nameless;
    run_programs(step(state, kind, name, nullptr)->programs, child, 0);
  }
}

void ProgramRunner::find_values(Sink& sink) {
  std::vector<Spot>& spots = sink.found.spots;
  if (spots.size() > 1) sort_in_document_order(spots);
  if (sink.cell_count) {
    sink.cells.truncate(0);
    sink.ends.clear();
    const std::span all(sink.columns);
    const auto cells = all.first(*sink.cell_count), checks = all.subspan(cells.size());
    for (const Spot spot : spots) {
      for (Expression* cell : cells) cell->pack(spot, sink.cells);
      for (Expression* check : checks) check->value(spot);
      sink.ends.push_back(sink.cells.size());
    }
    sink.cells.extend(kOvercopy);
    return;
  }
  if (sink.taker->content_taken()) {
    // Results that lie deep inside each other are left to the network, which keeps one copy.
    for (const Spot spot : spots) {
      if (spot.is_element())
        scene_.spend(spot.node->size + (spot.node->close - spot.node->at) / 32);
    }
  }
  for (const Spot spot : spots) {
    for (Expression* column : sink.columns) sink.values.push_back(column->value(spot));
  }
}

inline uint64_t ProgramRunner::offset_of(Spot spot) const {
  Tape& tape = *scene_.tape;
  const TapeNode& node = *spot.node;
  if (spot.part == Spot::kSelf) return tape.offset(node.at);
  if (spot.part < Spot::kAttributes) {
    return tape.offset(spot.part == Spot::kLastText ? node.last_text : node.lead);
  }
  return StartTag(tape, node).attribute_offset(spot.part - Spot::kAttributes);
}

void ProgramRunner::hand_over_cells(Sink& sink) {
  const size_t* end = sink.ends.data();
  size_t begin = 0;
  for (const Spot spot : sink.found.spots) {
    ++stream_.ordinal;
    sink.taker->take_cells(offset_of(spot), {sink.cells.data() + begin, *end - begin});
    begin = *end++;
  }
}

void ProgramRunner::hand_over(Sink& sink) {
  scene_.budget = INT64_MAX;
  Tape& tape = *scene_.tape;
  const TapeSink::Content taken = sink.taker->content_taken();
  const size_t width = sink.columns.size();
  Value* values = sink.values.data();
  for (const Spot spot : sink.found.spots) {
    const TapeNode& place = *spot.node;
    const NodeKind kind = spot.kind();
    StartTag tag(tape, place);
    Node node{kind, 0, ++stream_.ordinal, nullptr, &scene_.name_of(spot)};
    node.is_whole = true;
    if (kind == kElement) {
      node.tag = &tag;
      node.content = taken == TapeSink::kStringValue ? scene_.string_of(spot) : tag.plain_content();
      node.is_leaf = node.content.data();
    } else if (kind == kAttribute) {
      node.tag = &tag;
      node.attribute = spot.part - Spot::kAttributes;
    } else {
      node.position = offset_of(spot);
      node.is_leaf = kind == kText;
      if (taken) node.content = scene_.string_of(spot);
    }
    sink.taker->take(node, {std::exchange(values, values + width), width});
  }
}

}  // namespace spex
