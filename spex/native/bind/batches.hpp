// What the bindings of tables share.
#pragma once

#include <nanobind/nanobind.h>

#include "tables/batch.hpp"

namespace spex {

struct BatchHandle {
  std::shared_ptr<Batch> batch;
};

// From the columns of spex.tables.columns.
Schema load_schema(nanobind::handle columns);

// From the columns of each table, and a spex.options.Delivery.
Conversion load_conversion(nanobind::handle tables, nanobind::handle delivery);

// In batch_state.cpp. What pickle keeps of a batch, and the way back.
nanobind::tuple state_of(const Batch& batch);
std::shared_ptr<Batch> batch_from(const nanobind::tuple& state);

// The capsules of a schema and an array.
nanobind::tuple arrow_capsules(const std::shared_ptr<Batch>& batch);

}  // namespace spex
