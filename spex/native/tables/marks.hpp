// What a cell or an item holds in the place of text: see spex/output/packing.py.
#pragma once

#include <cstdint>
#include <string_view>

namespace spex {

// Each mark starts with U+FFFF or U+FFFE, which XML cannot hold.
constexpr std::string_view kNil = "\xEF\xBF\xBF", kSeveral = "\xEF\xBF\xBE",
                           kListEnd = "\xEF\xBF\xBE]", kItemNumber = "\xEF\xBF\xBE#",
                           kNoKey = "\xEF\xBF\xBE?";

inline bool is_mark(std::string_view text) {
  return text.size() >= 3 && text[0] == '\xEF' && text[1] == '\xBF' && uint8_t(text[2]) >= 0xBE;
}

}  // namespace spex
