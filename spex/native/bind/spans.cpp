// What Python needs to copy stretches of the input: see spex/editing/.
#include "splits/spans.hpp"

#include "bind/bytes.hpp"
#include "bind/engine.hpp"
#include "bind/module.hpp"
#include "bind/results.hpp"
#include "tables/rows.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

nb::tuple skim(nb::handle data, size_t at, size_t end, size_t depth) {
  const BytesView view(data);
  const auto [reached, its_depth] = skim_to_end_tag((*view).substr(0, end), at, depth);
  return nb::make_tuple(reached, its_depth);
}

const ModulePart kSpans([](nb::module_& module) { module.def("skim", skim); });

}  // namespace

nb::list waiting_records(nb::handle pass) {
  nb::list offsets;
  for (const Records* table : dynamic_cast<Rows&>(output_of(pass)).tables) {
    offsets.append(table->has_waiting() ? nb::object(nb::int_(table->first_waiting().offset))
                                        : nb::none());
  }
  return offsets;
}

}  // namespace spex
