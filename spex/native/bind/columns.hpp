// Columns of numbers as Python's `array`, which has no object for each value.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <vector>

namespace spex {

nanobind::object as_array(const std::vector<int64_t>& numbers);
nanobind::object as_array(const std::vector<double>& numbers);

}  // namespace spex
