#include "scan/characters.hpp"

#include <algorithm>
#include <cstdio>

#include "system.hpp"

namespace spex {
namespace {

struct Range {
  char32_t first, last;
};

// [4] NameStartChar
constexpr Range kNameStart[] = {
    {'a', 'z'},       {'A', 'Z'},       {':', ':'},       {'_', '_'},
    {0xC0, 0xD6},     {0xD8, 0xF6},     {0xF8, 0x2FF},    {0x370, 0x37D},
    {0x37F, 0x1FFF},  {0x200C, 0x200D}, {0x2070, 0x218F}, {0x2C00, 0x2FEF},
    {0x3001, 0xD7FF}, {0xF900, 0xFDCF}, {0xFDF0, 0xFFFD}, {0x10000, 0xEFFFF},
};

// What [4a] NameChar adds.
constexpr Range kNameRest[] = {
    {'-', '.'}, {'0', '9'}, {0xB7, 0xB7}, {0x300, 0x36F}, {0x203F, 0x2040},
};

template <size_t kCount>
bool contains(const Range (&ranges)[kCount], char32_t code) {
  return std::any_of(ranges, ranges + kCount,
                     [code](Range range) { return code >= range.first && code <= range.last; });
}

// `counts` takes a signed byte, or a vector of them.
template <class Predicate>
size_t count_bytes(std::string_view text, Predicate counts) {
  using Signed = Simd<int8_t>;
  using Counters = Simd<uint8_t>;
  size_t total = 0, at = 0;
  while (text.size() - at >= sizeof(Signed)) {
    const size_t vectors = std::min<size_t>((text.size() - at) / sizeof(Signed), 255);
    Counters counters{};
#pragma GCC unroll 4
    for (size_t i = 0; i < vectors; ++i) {
      Signed bytes;
      std::memcpy(&bytes, &text[at + i * sizeof bytes], sizeof bytes);
      counters -= std::bit_cast<Counters>(counts(bytes));
    }
    for (size_t i = 0; i < sizeof counters; ++i) total += counters[i];
    at += vectors * sizeof(Signed);
  }
  for (; at < text.size(); ++at) total += counts(static_cast<int8_t>(text[at]));
  return total;
}

}  // namespace

size_t count_characters(std::string_view text) {
  return text.size() - count_bytes(text, [](auto bytes) { return bytes < -64; });  // 10______
}

std::string_view last_line(std::string_view text) {
  size_t start = text.size();
  for (const size_t step : {1024, 64}) {
    const auto has = [&](char byte) { return std::memchr(&text[start - step], byte, step); };
    while (start > step && !has('\n') && !has('\r')) start -= step;
  }
  while (start > 0 && text[start - 1] != '\n' && text[start - 1] != '\r') --start;
  return text.substr(start);
}

bool is_name(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const auto [code, length] = decode_utf8(text.substr(at));
    if (!contains(kNameStart, code) && !(at > 0 && contains(kNameRest, code))) return false;
    at += length;
  }
  return !text.empty();
}

Decoded decode_utf8(std::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < 0x80) return {first, 1};
  const size_t length = announced_length(text[0]);
  if (length == 1 || first > 0xF4 || length > text.size()) return {};
  char32_t code = first & (0x7F >> length);
  for (size_t i = 1; i < length; ++i) {
    if (!is_continuation(text[i])) return {};
    code = code << 6 | (text[i] & 0x3F);
  }
  constexpr char32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  if (code < kSmallest[length] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return {};
  return {code, length};
}

char32_t from_windows_1252(char byte) {
  constexpr std::u16string_view kFrom0x80 =
      u"€\uFFFD‚ƒ„…†‡ˆ‰Š‹Œ\uFFFDŽ\uFFFD\uFFFD‘’“”•–—˜™š›œ\uFFFDžŸ";
  const auto code = static_cast<uint8_t>(byte);
  return code >= 0x80 && code < 0xA0 ? kFrom0x80[code - 0x80] : code;
}

std::string hexadecimal(uint32_t value, int digits) {
  char text[16];
  std::snprintf(text, sizeof text, "%0*X", digits, value);
  return text;
}

char* copy_normalizing_line_ends(std::string_view text, char* out) {
  for (size_t found; (found = text.find('\r')) != text.npos;) {
    out = std::copy_n(text.data(), found, out);
    text.remove_prefix(found + 1);
    if (!text.starts_with('\n')) *out++ = '\n';
  }
  return std::copy_n(text.data(), text.size(), out);
}

}  // namespace spex
