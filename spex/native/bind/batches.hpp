// What the bindings of tables share.
#pragma once

#include <nanobind/nanobind.h>

#include "tables/batch.hpp"

namespace spex {

struct BatchHandle {
  std::shared_ptr<Batch> batch;
};

// The schema of a sequence of columns, as spex.tables.columns makes them.
Schema load_schema(nanobind::handle columns);

// The conversion that the columns of each table and a spex.options.Delivery ask for.
Conversion load_conversion(nanobind::handle tables, nanobind::handle delivery);

// In batch_state.cpp. What pickle keeps of a batch, and the way back.
nanobind::tuple state_of(const Batch& batch);
std::shared_ptr<Batch> batch_from(const nanobind::tuple& state);

// The capsules of a schema and an array.
nanobind::tuple arrow_capsules(const std::shared_ptr<Batch>& batch);

}  // namespace spex
