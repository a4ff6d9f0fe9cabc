// Programs that think in UTF-16 write a character past U+FFFF as two references, one for each half.
#pragma once

#include "scan/characters.hpp"

namespace spex {

// Both `&#55356;` and `&#xD83C;` are that long.
constexpr size_t kSurrogateBytes = 8;
constexpr char32_t kHighSurrogates = 0xD800, kLowSurrogates = 0xDC00;

// The ten bits of a reference to one of the 1,024 codes from `first`, or else -1.
// The text must end in a zero byte.
inline int surrogate_bits(const char* at, char32_t first) {
  if (at[0] != '&' || at[1] != '#') return -1;
  const uint32_t base = at[2] == 'x' ? 16 : 10;
  const char* const semicolon = at + kSurrogateBytes - 1;
  char32_t code = 0;
  for (at += base == 16 ? 3 : 2; at != semicolon; ++at) {
    if (digit_value(*at, base) == base) return -1;
    code = code * base + digit_value(*at, base);
  }
  return *at == ';' && code >= first && code < first + 0x400 ? static_cast<int>(code - first) : -1;
}

// The character of the two references at `at`, or else 0.
inline char32_t surrogate_pair(const char* at) {
  const int high = surrogate_bits(at, kHighSurrogates);
  const int low = high < 0 ? -1 : surrogate_bits(at + kSurrogateBytes, kLowSurrogates);
  return low < 0 ? 0 : 0x10000 + (high << 10 | low);
}

}  // namespace spex
