// What Python takes from a pass whose output is `creeks`.
#include "results/creeks.hpp"

#include "bind/engine.hpp"
#include "bind/results.hpp"

namespace nb = nanobind;

namespace spex {

nb::list take_outlets(nb::handle pass) {
  nb::list batches;
  for (Creeks::Outlet& outlet : dynamic_cast<Creeks&>(output_of(pass)).outlets) {
    Buffer& merged = outlet.confluence.merged;
    batches.append(nb::bytes(merged.data(), merged.size()));
    merged.truncate(0);
  }
  return batches;
}

}  // namespace spex
