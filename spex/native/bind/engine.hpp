// What other parts of the module need of a pass.
#pragma once

#include <nanobind/nanobind.h>

#include "results/output.hpp"

namespace spex {

constexpr size_t kSmallChunk = 2048;  // Giving up the GIL would cost more than it frees.

// The output of a `Pass`, after it has written what is ready.
Output& output_of(nanobind::handle pass);
// The spex.options.Delivery with which a `Pass` was started.
nanobind::handle delivery_of(nanobind::handle pass);
// Runs work on a pass, which no other thread can use meanwhile. A failure ends the pass.
void run_on(nanobind::handle pass, bool without_gil, const std::function<void()>& work);

// Invalid bytes become U+FFFD.
nanobind::object to_python_text(std::string_view text);
// A value as Python has it, or None while the value is undecided.
nanobind::object to_python_scalar(const Value& value);

}  // namespace spex
