// One pass of the native engine: takes the scanner's tokens and wakes the transducers.
//
// The inline members are the hot path. An element that is whole on the tape is passed over if
// nothing in it wakes anyone, and is left to the network's programs if they can decide it. A
// machine whose pass ran to its end can start another, with its automaton and names warm.
#pragma once

#include "programs/runner.hpp"
#include "results/output.hpp"
#include "scan/player.hpp"

namespace spex {

struct MemoryLimitError {
  uint64_t max_memory;
};

class Machine : public NodeStream {
 public:
  // A metered machine gives every token to the network, so that its figures are the network's own.
  Machine(const Network& network, bool is_metered);
  ~Machine();

  struct Callbacks {
    std::function<void()> stop;  // enough results are decided
    std::function<void(const Result& blocker)> warn_of_holding;
    std::function<void(std::string_view message)> warn;
  };
  void begin_pass(Delivery delivery, Callbacks callbacks);
  void end_pass();

  [[gnu::always_inline]] Visit meet(StartTag& tag, bool may_wait) {
    if (in_text_) end_text();
    State* state = automaton.lookup(top_->state, kElement, tag.name(), tag.binding());
    if (!state || top_ == last_level_) [[unlikely]] {
      state = prepare_for(tag);
    }
    const TapeNode& node = tag.node();
    if (node.is_open()) [[unlikely]] {
      if (may_wait && state->is_awaited && suits_programs(*state)) return Visit::kWait;
    } else if (state->is_quiet && !(node.names & state->waking_below) && !is_reading_) {
      return Visit::kPassOver;
    } else if (suits_programs(*state) && run_programs(tag, state)) {
      return Visit::kPassOver;
    }
    start_element(tag, state);
    return Visit::kEnter;
  }
  void end_element(const Name& name) {
    if (in_text_) end_text();
    if (top_->first_hook | is_recording_) return end_busy_element(name);
    --top_;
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
  bool suits_programs(const State& state) const {
    return uses_programs_ && !is_reading_ && !state.is_barrier &&
           !(state.is_barrier_under_futures && is_under_futures());
  }
  // Steps along siblings keep their state with the parent, from some time after its start.
  bool is_under_futures() const {
    return top_->is_held || (top_->first_hook && top_->first_hook != roots_first_hook_);
  }
  // Returns whether the programs have dealt with the element.
  bool run_programs(StartTag& tag, State* state) {
    const ProgramRunner::Outcome outcome = runner_->run(tag.tape(), tag.node(), state);
    if (outcome == ProgramRunner::Outcome::kResults) after_results();
    return outcome != ProgramRunner::Outcome::kRefused;
  }
  void after_results();
  void start_element(StartTag& tag, State* state) {
    const std::string_view content = tag.plain_content();
    const bool is_held = top_->is_held;
    *++top_ = {state, 0, content.data() != nullptr, is_held, tag.offset()};
    if (state->is_busy) {
      start_busy_element(tag, content);
    } else if (is_recording_) {
      record_start_tag(tag);
    }
  }
  void record_start_tag(StartTag& tag);
  void start_busy_element(StartTag& tag, std::string_view content);
  [[gnu::always_inline]] inline void visit_attributes(const Node& element);
  void visit_namespaces(const Node& element);
  void end_busy_element(const Name& name);
  void markup(NodeKind kind, std::string_view name, std::string_view value, uint64_t offset);
  void end_text();

  [[gnu::always_inline]] inline Transducer& at_work(Transducer& transducer);
  void meter_token();
  [[gnu::always_inline]] inline void wake(const Node& node);
  [[gnu::always_inline]] inline void visit_leaf(const Node& node);
  [[gnu::always_inline]] inline void end_node();
  [[gnu::always_inline]] inline void after_token();
  [[gnu::always_inline]] inline void after_recording();
  void check_memory(uint64_t held);

  Level *top_ = nullptr, *last_level_ = nullptr;  // Beyond the last there is room for a leaf.
  bool in_text_ = false;                          // a text node that woke someone is on top
  bool is_recording_ = false, is_reading_ = false;
  bool looks_ahead_ = false;  // nodes may be decided before their last token
  bool uses_programs_ = false;
  uint32_t roots_first_hook_ = 0;  // as the document node left it
  bool is_finished_ = false, has_enough_ = false, has_warned_ = false;
  uint64_t check_memory_at_ = 0, spill_at_ = 0, look_again_at_ = 0;
  Delivery delivery_;
  Callbacks callbacks_;
  std::vector<TransducerPointer> transducers_;
  std::vector<Transducer*> to_reset_;
  std::optional<ProgramRunner> runner_;
  Output* output_;
};

}  // namespace spex
