#pragma once

#include <nanobind/nanobind.h>

#include "programs/plan.hpp"

namespace spex {

// Loads a spex.plan.tape.TapePlan. Returns null for None, and for a plan without programs.
std::shared_ptr<const TapePlan> load_tape_plan(nanobind::handle plan);

}  // namespace spex
