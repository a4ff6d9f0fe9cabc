// Exact numbers of up to 38 digits. The readable twin is `to_decimal` in spex/output/values.py.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "results/buffer.hpp"

namespace spex {

// Arrow's decimal128: the digits as one integer in two's complement, with its lowest part first.
struct alignas(16) Decimal {
  std::array<uint32_t, 4> parts;
};

// Returns nothing if a digit would be lost.
std::optional<Decimal> to_decimal(std::string_view text, int precision, int scale);
void append_decimal(Buffer& out, Decimal number, int scale);

}  // namespace spex
