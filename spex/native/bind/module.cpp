#include <nanobind/nanobind.h>

#include "bind/bytes.hpp"
#include "bind/network.hpp"
#include "bind/reading.hpp"

NB_MODULE(_core, module) {
  module.doc() = "The native engine of spex.";
  spex::bind_byte_searches(module);
  spex::bind_engine(module);
  spex::bind_reading(module);
  spex::bind_token_recorder(module);
}
