// The methods of a `Pass` that belong to one kind of output: see spex/engine.py.
#pragma once

#include <nanobind/nanobind.h>

namespace spex {

// In tables.cpp.
nanobind::object take_rows(nanobind::handle pass, size_t at_least_bytes);
nanobind::object take_fields(nanobind::handle pass, size_t at_least_bytes);
void shed_records(nanobind::handle pass, size_t table, double share);
nanobind::tuple outline_of(nanobind::handle pass);
// In spans.cpp.
nanobind::list waiting_records(nanobind::handle pass);
// In totals.cpp.
nanobind::object take_total(nanobind::handle pass);
// In creeks.cpp.
nanobind::list take_outlets(nanobind::handle pass);
// In matching.cpp.
nanobind::object lanes_of(nanobind::handle pass);

}  // namespace spex
