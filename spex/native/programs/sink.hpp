#pragma once

#include "transducers/transducer.hpp"

namespace spex {

// A transducer to which a program gives its results, in the place of the tokens that it watches.
class TapeSink {
 public:
  // Whether the sink takes results now. If not, the element goes through the network.
  virtual bool takes_results() const { return true; }
  // What the sink reads of a node. For a string value, an element comes as a leaf that holds it.
  enum Content { kNoContent, kStringValue, kMarkup };
  virtual Content content_taken() const { return kNoContent; }
  // A selected node that is whole, with the program's values for it. They come in document order.
  virtual void take(const Node&, std::span<Value>) {}
  // A table takes so many of a record's first values as packed cells instead, which need no
  // allocation. kOvercopy more bytes can be read after the cells.
  virtual std::optional<size_t> cell_count() const { return std::nullopt; }
  virtual void take_cells(uint64_t /*offset*/, std::string_view /*cells*/) {}
  // Takes one value for each node, without the nodes. Returns false if it needs `take` instead.
  virtual bool take_values(std::span<const Value>) { return false; }

 protected:
  ~TapeSink() = default;
};

}  // namespace spex
