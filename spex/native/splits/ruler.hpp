// Tells the place after some raw bytes of a file, as the scanner would, without parsing them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spex {

class Ruler {
 public:
  // `widths` has the size in UTF-8 of each byte of a single-byte encoding, and is empty for UTF-8.
  // The start must not lie between a CR and its LF.
  Ruler(std::string widths, uint64_t offset, uint64_t line, uint64_t column)
      : offset(offset), line(line), column(column), widths_(std::move(widths)) {}

  void feed(std::string_view data);

  uint64_t offset, line, column;

 private:
  std::string widths_;
  char last_byte_ = ' ';
};

}  // namespace spex
