#include "scan/tokens.hpp"

namespace spex {

// [10] AttValue, normalised as CDATA (section 3.3.3). No reference is shorter than its meaning.
std::string_view StartTag::decode(std::string_view literal) {
  if (decoded_.size() < literal.size()) decoded_.resize(literal.size());
  char* out = decoded_.data();
  for (const char *at = literal.data(), *end = at + literal.size(); at != end;) {
    if (*at == '&') {
      const auto [code, length] = simple_reference(at);
      out = encode_utf8(code, out);
      at += length;
    } else if (at[0] == '\r' && at[1] == '\n') {
      ++at;
    } else {
      *out++ = is_blank(*at) ? ' ' : *at;
      ++at;
    }
  }
  return {decoded_.data(), static_cast<size_t>(out - decoded_.data())};
}

}  // namespace spex
