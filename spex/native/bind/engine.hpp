// What other parts of the module need of a pass.
#pragma once

#include <nanobind/nanobind.h>

#include "results/output.hpp"

namespace spex {

// The output of a `Pass`, after it has written what is ready.
Output& output_of(nanobind::handle pass);

// Invalid bytes become U+FFFD.
nanobind::object to_python_text(std::string_view text);
// None while it is open.
nanobind::object to_python_scalar(const Value& value);

}  // namespace spex
