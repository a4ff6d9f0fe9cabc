// What the bindings of tables share.
#pragma once

#include <nanobind/nanobind.h>

#include "tables/batch.hpp"

namespace spex {

struct BatchHandle {
  std::shared_ptr<Batch> batch;
};

// From the columns of spex.tables.plan.
Schema load_schema(nanobind::handle columns);

// The capsules of a schema and an array.
nanobind::tuple arrow_capsules(const std::shared_ptr<Batch>& batch);

}  // namespace spex
