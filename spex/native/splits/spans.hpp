// Finds where an element ends, in bytes that the scanner has checked. The readable twin is
// spex/editing/spans.py.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

namespace spex {

// `at` lies in the start tag, outside its values. Returns npos if the data ends first.
size_t last_byte_of_start_tag(std::string_view data, size_t at);

// The end of the element whose start tag lies at `start`, or npos if the data ends first.
size_t element_end(std::string_view data, size_t start);

// From a place between tokens that lies `depth` elements deep, to the end tag of the outermost.
// It gives the place of that tag and 0, or else the end of the last whole token and the depth
// there.
std::pair<size_t, size_t> skim_to_end_tag(std::string_view data, size_t at, size_t depth);

}  // namespace spex
