#include "engine/machine.hpp"

#include <set>
#include <stdexcept>

namespace spex {

namespace {
constexpr uint64_t kWarningBytes = 32 << 20, kUnseenBytes = 4 << 10;
constexpr std::string_view kXmlUri = "http://www.w3.org/XML/1998/namespace";
}  // namespace

Machine::Machine(const Network& network, bool is_metered) : NodeStream(network) {
  if (is_metered) runtime.meter = std::make_unique<Meter>(network.transducers.size());
  transducers_ = make_transducers(*this);
  if (network.tape) runner_.emplace(*this, transducers_);
  output_ = &dynamic_cast<Output&>(*transducers_.back());
  levels_.resize(64);
  for (const TransducerPointer& transducer : transducers_) to_reset_.push_back(transducer.get());
}

// Futures point at transducers, but no destructor follows those pointers.
Machine::~Machine() {
  runner_.reset();
  while (!transducers_.empty()) transducers_.pop_back();
  runtime.abandon();
}

void Machine::begin_pass(Delivery delivery, Callbacks callbacks) {
  if (is_finished_) reset_transducers();
  delivery_ = std::move(delivery);
  callbacks_ = std::move(callbacks);
  is_finished_ = has_enough_ = has_warned_ = false;
  warn = callbacks_.warn;
  runtime.lookalike.clear();
  steps = peak_held_bytes = assumption_checks = unconfirmed_assumptions = 0;
  spill_at_ = delivery_.max_memory;
  check_memory_at_ = std::min(spill_at_, kWarningBytes);
  if (runtime.meter) runtime.meter->begin_pass();
  runtime.account = output_->account;
  output_->begin_pass(delivery_);
  looks_ahead_ = output_->has_fixed_order() && !runtime.meter;
  uses_programs_ = runner_ && looks_ahead_;
  if (runner_) runner_->begin_pass();
  top_ = levels_.data();
  last_level_ = &levels_.back() - 1;
  start_document();
}

void Machine::reset_transducers() {
  std::erase_if(to_reset_, [](Transducer* transducer) {
    transducer->reset();
    return !transducer->needs_reset;
  });
}

void Machine::start_document() {
  *top_ = {automaton.root(), 0};
  wake({kDocument, 0, 0, top_->state, &nameless});
  roots_first_hook_ = top_->first_hook;
  // A fold over the whole document takes the results of programs, and so does not count.
  for (uint32_t index = top_->first_hook; index && runner_; index = hooks_[index].next) {
    top_->is_held |= top_->state->programs || !runner_->feeds(*hooks_[index].transducer);
  }
  after_token();
}

void Machine::end_pass() {
  end_node();
  after_token();
  if (!output_->is_decided())
    throw std::logic_error("the input has ended, but a result is undecided");
  is_finished_ = true;
}

std::vector<uint64_t> Machine::open_elements() const {
  std::vector<uint64_t> offsets;
  for (const Level* level = &levels_[1]; level <= top_ - in_text_; ++level) {
    offsets.push_back(level->offset);
  }
  return offsets;
}

bool Machine::is_at_rest() const {
  std::set<const Transducer*> involved;
  for (const Level* level = levels_.data(); level <= top_; ++level) {
    for (uint32_t index = level->first_hook; index; index = hooks_[index].next) {
      involved.insert(hooks_[index].transducer);
    }
  }
  return output_->is_at_rest() && std::ranges::all_of(involved, &Transducer::is_at_rest);
}

State* Machine::prepare_for(const StartTag& tag) {
  if (top_ == last_level_) {
    const uint32_t top = depth();
    levels_.resize(2 * levels_.size());
    top_ = &levels_[top];
    last_level_ = &levels_.back() - 1;
  }
  if (automaton.is_full()) {
    std::vector<State*> in_use;
    for (const Level* level = levels_.data(); level <= top_; ++level)
      in_use.push_back(level->state);
    automaton.forget_all_but(std::move(in_use));
  }
  return automaton.step(top_->state, kElement, tag.name(), tag.binding());
}

void Machine::after_results() { after_token(); }

void Machine::record_start_tag(StartTag& tag) {
  for (Recorder* each : recorders_) each->record_start_tag(tag);
  after_recording();
}

void Machine::start_busy_element(StartTag& tag, std::string_view content) {
  State* const state = top_->state;
  Node node{kElement, depth(), next_ordinal(), state, &tag.name(), tag.binding(), &tag};
  node.content = content;
  node.is_leaf = top_->is_leaf & looks_ahead_;
  wake(node);
  for (Recorder* each : recorders_) each->record_start_tag(tag);
  if (state->wakes_namespaces) visit_namespaces(node);
  if (state->wakes_attributes) visit_attributes(node);
  for (; !after_attributes_.empty(); after_attributes_.pop_back(), ++steps) {
    at_work(*after_attributes_.back()).end(node.depth);
  }
  top_->is_held |= top_->first_hook != 0;
  after_token();
}

inline void Machine::visit_attributes(const Node& element) {
  const StartTag& tag = *element.tag;
  uint64_t& ignored = element.state->ignored_attributes;
  for (size_t index = 0; (index = tag.next_attribute(index, ignored)) < tag.attribute_count();
       ++index) {
    State* const state = element.attribute_state(index, automaton);
    if (state->is_busy) {
      visit_leaf(element.attribute_at(index, state));
    } else if (!state->programs) {
      ignored |= automaton.bit_of(tag.attribute_name(index));
    }
  }
}

void Machine::visit_namespaces(const Node& element) {
  const auto visit = [&](std::string_view prefix, std::string_view uri, uint64_t number) {
    const Name name{prefix, "", prefix};
    State* const state = automaton.step(element.state, kNamespace, name, nullptr);
    visit_leaf({kNamespace, element.depth + 1, element.ordinal + number, state, &name, nullptr,
                element.tag, 0, uri});
  };
  uint64_t number = 0;
  visit("xml", kXmlUri, ++number);
  for (const Binding* each : bindings_in_scope(*element.tag)) {
    visit(each->prefix, each->uri, ++number);
  }
}

void Machine::end_busy_element(const Name& name) {
  for (Recorder* each : recorders_) each->record_end_tag(name);
  const bool wakes = top_->first_hook;
  end_node();
  --top_;
  wakes ? after_token() : after_recording();
  if (separates_documents && depth() == 0) [[unlikely]] {
    start_next_document();
  }
}

void Machine::start_next_document() {
  end_node();
  after_token();
  output_->end_document();
  reset_transducers();
  start_document();
}

void Machine::text(std::string_view piece, uint64_t offset) {
  if (!in_text_ && top_->state->wakes_text) {
    State* const state = automaton.step(top_->state, kText, nameless, nullptr);
    const bool is_whole = top_->is_leaf & looks_ahead_;
    *++top_ = {state, 0};
    in_text_ = true;
    Node node{kText, depth(), next_ordinal(), state, &nameless, nullptr, nullptr, 0, piece, offset};
    node.is_leaf = is_whole;
    wake(node);
  }
  for (Recorder* each : recorders_) each->record_text(piece);
  if (!in_text_ && text_readers_.empty()) return after_recording();
  // A reader may take itself off the list.
  for (size_t index = text_readers_.size(); index-- > 0; ++steps) {
    at_work(*text_readers_[index]).text(piece);
  }
  after_token();
}

void Machine::end_text() {
  in_text_ = false;
  end_node();
  --top_;
  after_token();
}

void Machine::markup(NodeKind kind, std::string_view target, std::string_view value,
                     uint64_t offset) {
  if (in_text_) end_text();
  for (Recorder* each : recorders_) each->record_leaf(kind, target, value);
  const Name name{target, "", target};
  State* const state = automaton.step(top_->state, kind, target.empty() ? nameless : name, nullptr);
  visit_leaf({kind, depth() + 1, next_ordinal(), state, &name, nullptr, nullptr, 0, value, offset});
  after_token();
}

inline Transducer& Machine::at_work(Transducer& transducer) {
  if (runtime.meter) [[unlikely]] {
    runtime.meter->note_work(runtime.account = transducer.account);
  }
  return transducer;
}

void Machine::meter_token() {
  if (!recorders_.empty()) runtime.meter->note_work(output_->account);
  runtime.meter->take_peaks(output_->account, output_->tape.tail.size());
  if (!in_text_) runtime.meter->next_token();
}

inline void Machine::wake(const Node& node) {
  ordinal = node.ordinal;
  for (const int index : node.state->watchers) at_work(*transducers_[index]).start(node);
  steps += node.state->watchers.size();
  for (; !remembering_.empty(); remembering_.pop_back()) remembering_.back()->forget();
  runtime.spread_news();
}

inline void Machine::visit_leaf(const Node& node) {
  if (!node.state->is_busy) return;
  *++top_ = {node.state, 0};
  wake(node);
  end_node();
  --top_;
}

inline void Machine::end_node() {
  const uint32_t ending = depth();
  while (const uint32_t index = top_->first_hook) {
    Transducer* const transducer = hooks_[index].transducer;
    top_->first_hook = std::exchange(hooks_[index].next, std::exchange(free_hook_, index));
    ++steps;
    if (runtime.meter) [[unlikely]] {
      meter_stack(*transducer, -1);
    }
    at_work(*transducer).end(ending);
    runtime.spread_news();
  }
}

inline void Machine::after_token() {
  runtime.spread_news();
  const uint64_t held = runtime.held_bytes + output_->tape.tail.size();
  peak_held_bytes = std::max(peak_held_bytes, held);
  if (runtime.meter) [[unlikely]] {
    meter_token();
  }
  look_again_at_ = looks_ahead_ ? held + kUnseenBytes : 0;
  if (output_->is_pending) output_->advance();
  is_recording_ = !recorders_.empty();
  is_reading_ = is_recording_ || !text_readers_.empty();
  if (held > check_memory_at_) [[unlikely]] {
    check_memory(runtime.held_bytes + output_->tape.tail.size());
  }
  if (delivery_.max_count && !unconfirmed_assumptions && output_->has_enough() &&
      !std::exchange(has_enough_, true)) {
    callbacks_.stop();
  }
}

// A token that woke nobody decides nothing, but memory must be watched.
inline void Machine::after_recording() {
  if (runtime.held_bytes + output_->tape.tail.size() >= look_again_at_) after_token();
}

void Machine::check_memory(uint64_t held) {
  if (const std::optional<Result> blocker =
          has_warned_ ? std::nullopt : output_->blocker(kWarningBytes)) {
    has_warned_ = true;
    callbacks_.warn_of_holding(*blocker);
  }
  if (held > spill_at_) {
    output_->spill();
    held = runtime.held_bytes;
    if (held > delivery_.max_memory) throw MemoryLimitError{delivery_.max_memory};
    // Spilling walks over all that waits, so it must have something to gain.
    spill_at_ = std::max(delivery_.max_memory, held + delivery_.max_memory / 8);
  }
  check_memory_at_ = has_warned_ ? spill_at_ : std::min(spill_at_, held + (1 << 20));
}

}  // namespace spex
