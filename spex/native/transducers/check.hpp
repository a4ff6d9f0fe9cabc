// What a `check` needs of the transducers that look ahead.
#pragma once

#include <cstdint>

namespace spex {

class ClosesEarly {
 public:
  // The open element at `depth` gets no further node that this transducer watches. Returns whether
  // anything still waited for one.
  virtual bool close_early(uint32_t depth) = 0;

 protected:
  ~ClosesEarly() = default;
};

}  // namespace spex
