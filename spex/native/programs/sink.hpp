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
  virtual void take(const Node& node, std::span<Value> values) = 0;
  // Takes one value for each node, without the nodes. Returns false if it needs `take` instead.
  virtual bool take_values(std::span<const Value>) { return false; }

 protected:
  ~TapeSink() = default;
};

}  // namespace spex
