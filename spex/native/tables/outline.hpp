// What a pass whose output is `outline` has counted so far.
#pragma once

#include <set>

#include "results/output.hpp"

namespace spex {

// As spex.engine.CountedPath. The sample may end inside a character.
struct CountedPath {
  std::string name, sample;
  uint64_t parent, count, parents;
  bool repeats;
  uint64_t unlisted, first_parent, last_parent;
};

std::vector<CountedPath> counted_paths(const Output& outline);
// Prefixes with their URIs.
const std::set<std::pair<std::string, std::string>>& declared_namespaces(const Output& outline);

}  // namespace spex
