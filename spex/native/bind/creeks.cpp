// What Python takes from a pass whose output is `creeks`.
#include "results/creeks.hpp"

#include "bind/engine.hpp"
#include "bind/module.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

nb::list take_outlets(nb::handle pass) {
  nb::list batches;
  for (Creeks::Outlet& outlet : dynamic_cast<Creeks&>(output_of(pass)).outlets) {
    Buffer& merged = outlet.lanes.merged;
    batches.append(nb::bytes(merged.data(), merged.size()));
    merged.truncate(0);
  }
  return batches;
}

nb::tuple creek_figures(nb::handle pass) {
  const Creeks& creeks = dynamic_cast<Creeks&>(output_of(pass));
  uint64_t written_tags = 0, total_delay = 0;
  for (const Creeks::Outlet& outlet : creeks.outlets) {
    written_tags += outlet.written_tags;
    total_delay += outlet.lanes.total_delay;
  }
  return nb::make_tuple(creeks.messages, written_tags, total_delay);
}

const ModulePart kCreeks([](nb::module_& module) {
  module.def("take_outlets", take_outlets);
  module.def("creek_figures", creek_figures);
});

}  // namespace

}  // namespace spex
