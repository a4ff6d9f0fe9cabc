#include "splits/ruler.hpp"

#include <functional>
#include <numeric>

#include "scan/characters.hpp"
#include "scan/kernel.hpp"

namespace spex {

namespace {

uint64_t size_in_utf8(std::string_view text, const std::string& widths) {
  constexpr size_t kBlock = 128;
  uint64_t size = text.size();
  for (size_t at = 0; !widths.empty() && at < text.size(); at += kBlock) {
    const std::string_view block = text.substr(at, kBlock);
    if (std::accumulate(block.begin(), block.end(), uint8_t{0}, std::bit_or<uint8_t>()) < 0x80)
      continue;
    for (const unsigned char byte : block) size += widths[byte] - 1;
  }
  return size;
}

// The kernel reads around its text, so it gets only the whole blocks after the first byte.
uint64_t count_line_ends(std::string_view text, char before) {
  const auto ends_line = [](char byte, char last) {
    return byte == '\r' || (byte == '\n' && last != '\r');
  };
  const size_t whole = (text.size() - 1) / kBlockBytes * kBlockBytes;
  uint64_t count =
      ends_line(text[0], before) + default_kernel().count_line_ends(text.data() + 1, whole);
  for (size_t at = 1 + whole; at < text.size(); ++at) count += ends_line(text[at], text[at - 1]);
  return count;
}

}  // namespace

void Ruler::feed(std::string_view data) {
  if (data.empty()) return;
  offset += size_in_utf8(data, widths_);
  const uint64_t line_ends = count_line_ends(data, last_byte_);
  last_byte_ = data.back();
  line += line_ends;
  if (line_ends || data.starts_with('\n')) {
    column = 1;
    data = last_line(data);
  }
  column += widths_.empty() ? count_characters(data) : data.size();
}

}  // namespace spex
