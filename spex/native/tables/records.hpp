// What the bindings need of the output `rows`.
#pragma once

#include "results/output.hpp"

namespace spex {

// Skips that share of a table's records at random, before their columns are built.
void shed_records(Output& rows, size_t table, double share);

}  // namespace spex
