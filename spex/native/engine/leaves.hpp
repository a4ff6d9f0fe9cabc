// Which transducers can sleep through an element that has no child of interest.
//
// `//a/..` and `//*[a]/b` ask every element about its children, and most elements are leaves.
#pragma once

#include "engine/network.hpp"

namespace spex {

// For each transducer, a pattern or kAlways: at which of these elements waking it can have an
// effect, as long as nobody watches the element's text, attributes or namespace nodes.
std::vector<int> needs_at_leaves(const Network& network);

}  // namespace spex
