// Runs a network's programs at all the records in one whole element: see spex/plan/tape.py.
//
// It first finds the nodes and their values, which has no effect and can be given up, and then
// hands them to the sinks.
#pragma once

#include <deque>

#include "programs/program.hpp"
#include "programs/sink.hpp"

namespace spex {

class ProgramRunner {
 public:
  enum class Outcome { kRefused, kNoResults, kResults };

  ProgramRunner(NodeStream& stream, std::span<const TransducerPointer> transducers);

  void begin_pass() { refused_until_ = 0; }
  bool feeds(const Transducer& transducer) const;
  Outcome run(Tape& tape, const TapeNode& element, State* state);

 private:
  struct Sink {
    Sink(const Transducer* transducer, TapeSink* taker) : transducer(transducer), taker(taker) {}

    const Transducer* transducer;
    TapeSink* taker;
    std::vector<Expression*> columns;
    const std::optional<size_t> cell_count = taker->cell_count();
    Collector found;
    std::vector<Value> values;  // by node, and then by column
    Buffer cells;               // in the place of `values`
    std::vector<size_t> ends;   // of each node's cells
  };
  struct Program {
    Link* path;
    uint32_t needs;  // tape bits
  };
  // An element that is being searched.
  struct Frame {
    const TapeNode* end;
    State* state;
  };

  [[gnu::always_inline]] inline void search(const TapeNode* node, State* state);
  [[gnu::always_inline]] inline State* step(State* parent, NodeKind kind, const Name& name,
                                            const Binding* binding);
  [[gnu::always_inline]] inline void run_programs(uint32_t chosen, Spot record, uint32_t names);
  void search_parts(const TapeNode* element, State* state);
  void find_values(Sink& sink);
  void hand_over(Sink& sink);
  void hand_over_cells(Sink& sink);
  uint64_t offset_of(Spot spot) const;

  NodeStream& stream_;
  Scene scene_;
  Assembler assembler_{scene_};
  std::deque<Sink> all_sinks_;
  std::vector<Sink*> sinks_;
  std::vector<Program> programs_;
  uint32_t common_needs_ = ~0u;
  int64_t work_for_each_node_;
  std::vector<Frame> frames_;
  uint64_t refused_until_ = 0;  // the end of the element in which it gave up last
};

}  // namespace spex
