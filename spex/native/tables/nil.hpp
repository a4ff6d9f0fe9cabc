// xsi:nil, which makes a cell null. The readable twin is `is_nil` in spex/network/text.py.
#pragma once

#include "scan/tape.hpp"
#include "tables/marks.hpp"
#include "transducers/functions.hpp"

namespace spex {

inline bool is_nil(StartTag& tag) {
  for (size_t index = 0, count = tag.attribute_count(); index < count; ++index) {
    if (tag.attribute_name(index).local != "nil") continue;
    const Binding* const binding = tag.attribute_binding(index);
    if (!binding || binding->uri != "http://www.w3.org/2001/XMLSchema-instance") continue;
    const std::string_view value = without_outer_space(tag.attribute_value(index));
    return value == "true" || value == "1";
  }
  return false;
}

}  // namespace spex
