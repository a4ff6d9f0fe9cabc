// One pass of the native engine: takes the scanner's tokens and wakes the transducers.
//
// The inline members are the hot path. For a token that nobody wants they do one table look-up.
// A machine whose pass ran to its end can start another, with its automaton and names warm.
#pragma once

#include "results/output.hpp"

namespace spex {

struct MemoryLimitError {
  uint64_t max_memory;
};

class Machine : public Stream {
 public:
  explicit Machine(const Network& network);
  ~Machine();

  struct Callbacks {
    std::function<void()> stop;  // enough results are decided
    std::function<void(const Result& blocker)> warn_of_holding;
    std::function<void(std::string_view message)> warn;
  };
  void begin_pass(Delivery delivery, Callbacks callbacks);
  void end_pass();

  void start_element(StartTag& tag) {
    if (in_text_) end_text();
    State* state = automaton.lookup(top_->state, kElement, tag.name(), tag.binding());
    if (!state || top_ == last_level_) [[unlikely]] {
      state = prepare_for(tag);
    }
    *++top_ = {state, 0, tag.is_leaf(), tag.offset()};
    if (tag.is_leaf() && is_idle_leaf(tag)) {
      if (is_recording_) record_start_tag(tag);
    } else if (state->is_busy) {
      start_busy_element(tag);
    } else if (is_recording_) {
      record_start_tag(tag);
    }
  }
  void end_element(const Name& name) {
    if (in_text_) end_text();
    if (top_->first_hook | is_recording_) return end_busy_element(name);
    --top_;
  }
  bool ignores_leaf(const Name& name, const Binding* binding) {
    const State* const state = automaton.lookup(top_->state, kElement, name, binding);
    automaton.bit_of(name);
    return state && !(state->is_busy | state->wakes_text | in_text_ | is_reading_);
  }
  uint64_t ignored_leaves(bool with_attributes) const {
    return wants_text() ? 0 : top_->state->ignored_leaves[with_attributes];
  }
  bool wants_text() const { return top_->state->wakes_text | is_reading_; }
  void text(std::string_view piece, uint64_t offset);
  void comment(std::string_view text, uint64_t offset) { markup(kComment, "", text, offset); }
  void instruction(std::string_view target, std::string_view data, uint64_t offset) {
    markup(kInstruction, target, data, offset);
  }

  std::vector<uint64_t> open_elements() const;
  // Whether nothing waits, and the open elements have left only settled annotations.
  bool is_at_rest() const;

  Output& output() { return *output_; }
  bool is_finished() const { return is_finished_; }
  bool has_enough() const { return has_enough_; }

  uint64_t peak_held_bytes = 0;

 private:
  uint32_t depth() const { return top_ - levels_.data(); }
  uint64_t next_ordinal() { return (ordinal | (Node::kOrdinalStep - 1)) + 1; }

  void reset_transducers();
  void start_document();
  void start_next_document();
  State* prepare_for(const StartTag& tag);
  // Of the element on top. If it is, the scanner may pass over the next of its name.
  bool is_idle_leaf(const StartTag& tag) {
    State& state = *top_->state;
    if (!state.is_idle_as_leaf) [[unlikely]] {
      judge_as_leaf(state);
    }
    if (!*state.is_idle_as_leaf) return false;
    uint64_t* const ignored = top_[-1].state->ignored_leaves;
    ignored[0] |= tag.name().memo_bit;
    if (state.wakes_attributes) return tag.attribute_count() == 0;
    ignored[1] |= tag.name().memo_bit;
    return true;
  }
  void judge_as_leaf(State& state) const;
  void record_start_tag(StartTag& tag);
  void start_busy_element(StartTag& tag);
  [[gnu::always_inline]] inline void visit_attributes(const Node& element);
  void visit_namespaces(const Node& element);
  void end_busy_element(const Name& name);
  void markup(NodeKind kind, std::string_view name, std::string_view value, uint64_t offset);
  void end_text();

  [[gnu::always_inline]] inline void wake(const Node& node);
  [[gnu::always_inline]] inline void visit_leaf(const Node& node);
  [[gnu::always_inline]] inline void end_node();
  [[gnu::always_inline]] inline void after_token();
  [[gnu::always_inline]] inline void after_recording();
  void check_memory(uint64_t held);

  Level *top_ = nullptr, *last_level_ = nullptr;  // Beyond the last there is room for a leaf.
  bool in_text_ = false;                          // a text node that woke someone is on top
  bool is_recording_ = false, is_reading_ = false;
  bool looks_ahead_ = false;  // leaves are shown to the transducers as such
  bool is_finished_ = false, has_enough_ = false, has_warned_ = false;
  uint64_t check_memory_at_ = 0, spill_at_ = 0, look_again_at_ = 0;
  const Name nameless_;
  Delivery delivery_;
  Callbacks callbacks_;
  std::vector<TransducerPointer> transducers_;
  std::vector<Transducer*> to_reset_;
  const std::vector<int> needs_at_leaves_;
  Output* output_;
};

}  // namespace spex
