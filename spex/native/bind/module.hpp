// Each file of this folder adds its own part to the module.
#pragma once

#include <nanobind/nanobind.h>

namespace spex {

// As a static object, it has `bind` called when the module is imported.
struct ModulePart {
  explicit ModulePart(void (*bind)(nanobind::module_& module));
};

}  // namespace spex
