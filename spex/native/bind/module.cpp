#include "bind/module.hpp"

#include <vector>

#include "bind/bytes.hpp"
#include "bind/reading.hpp"

namespace spex {

namespace {
std::vector<void (*)(nanobind::module_&)>& parts() {
  static std::vector<void (*)(nanobind::module_&)> all;
  return all;
}
}  // namespace

ModulePart::ModulePart(void (*bind)(nanobind::module_&)) { parts().push_back(bind); }

}  // namespace spex

NB_MODULE(_core, module) {
  module.doc() = "The native engine of spex.";
  // Daemon threads and forked children keep their passes to the end, which is no leak to report.
  nanobind::set_leak_warnings(false);
  spex::bind_byte_searches(module);
  spex::bind_reading(module);
  spex::bind_token_recorder(module);
  for (const auto bind : spex::parts()) bind(module);
}
