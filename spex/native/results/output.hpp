// The last transducer of a network. `out` is the usual one; others make rows, or a new document.
#pragma once

#include "results/spool.hpp"
#include "results/writer.hpp"
#include "transducers/transducer.hpp"

namespace spex {

class Output : public Transducer {
 public:
  using Transducer::Transducer;

  virtual void begin_pass(const Delivery& delivery) = 0;
  // Writes what is ready. While `is_pending`, it is called after each token that woke someone,
  // and before a batch is taken.
  virtual void advance() = 0;
  // After each top-level element, if the stream `separates_documents`. All is then decided.
  virtual void end_document() {}
  // Moves what it can to disk, when memory is short.
  virtual void spill() {}

  // Whether the results come in an order that does not depend on when each is decided. Only then
  // are elements decided at their start tags, which depends on where the input is cut.
  virtual bool has_fixed_order() const { return false; }

  // Whether nothing waits for a future, as must be so at the end of the input.
  virtual bool is_decided() const = 0;
  // Whether the delivery's `max_count` is reached.
  virtual bool has_enough() const { return false; }
  virtual uint64_t results() const = 0;
  // What the output adds to the statistics of a pass.
  using Figures = std::vector<std::pair<const char*, uint64_t>>;
  virtual Figures figures() const { return {}; }
  // The value of a query that gives no nodes.
  virtual Value answer() const { return {}; }
  // The node that keeps all others waiting, once they take more than `bytes`.
  virtual std::optional<Result> blocker(size_t /*bytes*/) const { return std::nullopt; }

  // The line of the current token's node. Lines cost time, so it is 0 if the delivery shows none.
  uint64_t line_if_shown(const Node& node) const {
    return writer.shows_lines() ? line_of(node) : 0;
  }
  uint64_t line_of(const Node& node) const {
    return node.kind == kDocument ? 1 : source->line_at(node.offset());
  }

  const Input* source = nullptr;  // the scanner's buffer
  bool is_pending = false;
  Writer writer;  // Its batch is what `take_lines` hands over.
  Spool tape;     // What waits. Its part in memory counts as held.
  uint64_t spilled_bytes = 0;

 private:
  Value annotate(const Node&) final { return {}; }
};

}  // namespace spex
