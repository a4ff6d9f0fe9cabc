#pragma once

#include <nanobind/nanobind.h>

#include "programs/plan.hpp"

namespace spex {

// From a spex.plan.tape.TapePlan. Null for None, and for one without programs.
std::shared_ptr<const TapePlan> load_tape_plan(nanobind::handle plan);

}  // namespace spex
