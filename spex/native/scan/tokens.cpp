#include "scan/tokens.hpp"

#include <algorithm>

namespace spex {

// [10] AttValue, normalised as CDATA (section 3.3.3). No reference is shorter than its meaning.
std::string_view StartTag::decode(std::string_view literal) {
  if (decoded_.size() < literal.size() + 8) decoded_.resize(literal.size() + 8);
  char* out = decoded_.data();
  for (const char *at = literal.data(), *end = at + literal.size(); at != end;) {
    const uint64_t word = load_word(at), special = special_bytes(word);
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
    } else if (at[0] == '\r' && at[1] == '\n') {
      ++at;
    } else {
      *out++ = ' ';
      ++at;
    }
  }
  return {decoded_.data(), static_cast<size_t>(out - decoded_.data())};
}

}  // namespace spex
