#pragma once

#include <nanobind/nanobind.h>

#include "engine/network.hpp"

namespace spex {

// The transducers of a spex.plan.network.Network, wired by its shortcuts.
std::vector<TransducerSpec> load_transducers(nanobind::handle network);

}  // namespace spex
