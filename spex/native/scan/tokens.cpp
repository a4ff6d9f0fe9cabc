#include "scan/tokens.hpp"

#include <algorithm>

namespace spex {

namespace {

// No reference is shorter than its meaning. Each control character that `find_special` finds
// becomes `replacement`, and so does CR LF.
template <class Find>
std::string_view decode(std::string_view literal, std::string& buffer, Find find_special,
                        char replacement) {
  if (buffer.size() < literal.size() + 8) buffer.resize(literal.size() + 8);
  char* out = buffer.data();
  for (const char *at = literal.data(), *end = at + literal.size(); at != end;) {
    const uint64_t word = load_word(at), special = find_special(word);
    std::memcpy(out, &word, sizeof word);
    if (!special && end - at > 8) {
      at += 8;
      out += 8;
      continue;
    }
    const size_t verbatim = std::min<size_t>(first_byte(special), end - at);
    at += verbatim;
    out += verbatim;
    if (at == end) break;
    if (*at == '&') {
      const auto [code, length] = simple_reference(at);
      out = encode_utf8(code, out);
      at += length;
    } else {
      *out++ = replacement;
      at += 1 + (at[0] == '\r' && at + 1 != end && at[1] == '\n');
    }
  }
  return {buffer.data(), static_cast<size_t>(out - buffer.data())};
}

}  // namespace

// [10] AttValue, normalised as CDATA (section 3.3.3).
std::string_view decode_value(std::string_view literal, std::string& buffer) {
  return decode(literal, buffer, [](uint64_t word) { return special_bytes(word); }, ' ');
}

// [14] CharData, with normal line ends (section 2.11).
std::string_view decode_text(std::string_view text, std::string& buffer) {
  if (text.find('&') == text.npos && text.find('\r') == text.npos) return text;
  const auto find_special = [](uint64_t word) {
    return bytes_equal(word, '&') | bytes_equal(word, '\r');
  };
  return decode(text, buffer, find_special, '\n');
}

}  // namespace spex
