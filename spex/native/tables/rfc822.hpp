// Dates as RSS has them, such as "Tue, 01 Oct 2019 14:30:00 PST".
#pragma once

#include <string>
#include <string_view>

namespace spex {

// The same in ISO 8601, with the day in its first ten bytes. Empty for text of another shape.
std::string rfc822_as_iso(std::string_view text);

}  // namespace spex
