// What Python takes from a pass in the format "total".
#include <ranges>

#include "bind/engine.hpp"
#include "bind/results.hpp"
#include "results/out.hpp"

namespace nb = nanobind;

namespace spex {

nb::object take_total(nb::handle pass) {
  Totals* const totals = dynamic_cast<Out&>(output_of(pass)).totals.get();
  if (!totals) throw nb::value_error("the format of this pass is not \"total\"");
  const Total total = totals->take();
  const FixedPoint finite = total.sum.finite_part();
  nb::object units = nb::int_(0);
  for (const int64_t digit : finite.digits | std::views::reverse) {
    units = (units << nb::int_(FixedPoint::kDigitBits)) + nb::int_(digit);
  }
  return nb::module_::import_("spex.engine")
      .attr("Total")(total.nodes, units, total.sum.special_part(), total.least, total.greatest);
}

}  // namespace spex
