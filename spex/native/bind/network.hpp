// Reads the planner's values out of Python.
#pragma once

#include <nanobind/nanobind.h>

#include "engine/network.hpp"
#include "results/writer.hpp"

namespace spex {

Network load_network(nanobind::handle network);
Delivery load_delivery(nanobind::handle delivery);

}  // namespace spex
