// Joins the scanner to Python: its options, the DTD reader, and the words for its errors.
#pragma once

#include <nanobind/nanobind.h>

#include "scan/options.hpp"

namespace spex {

// From a spex.options.Reading and a callable that takes a warning. The GIL must be held for this
// call only: the options take it themselves to read a DTD, to warn, and to let go of both objects.
ScanOptions scan_options(nanobind::handle reading, nanobind::handle warn);

// Binds kernel_name and kernel_names, and raises each ScanError as XMLError or LimitError.
void bind_reading(nanobind::module_& module);

// Binds TokenRecorder, by which tests see what the scanner delivers.
void bind_token_recorder(nanobind::module_& module);

}  // namespace spex
