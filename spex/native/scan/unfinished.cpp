#include "scan/unfinished.hpp"

#include <algorithm>
#include <utility>

#include "scan/characters.hpp"

namespace spex {
namespace {

constexpr size_t kShortToken = 256;

}  // namespace

void UnfinishedToken::note_attempt(size_t size, uint64_t max_token_bytes) {
  next_attempt_ = size < kShortToken ? 0 : 2 * size;
  // Doubling alone would hold twice the limit before it refuses.
  if (size <= max_token_bytes && next_attempt_ > max_token_bytes) {
    next_attempt_ = max_token_bytes + std::max<size_t>(kShortToken, max_token_bytes / 256);
  }
}

bool UnfinishedToken::deserves_attempt(std::string_view token) {
  if (next_attempt_ == 0) return true;
  return may_have_ended(token, std::exchange(seen_, token.size())) || token.size() >= next_attempt_;
}

bool UnfinishedToken::may_have_ended(std::string_view token, size_t from) {
  const size_t overlapping = std::max<size_t>(from, 6) - 2;
  if (token.starts_with("<!--")) return token.find("--", overlapping) != token.npos;
  if (token.starts_with("<?")) return token.find("?>", overlapping) != token.npos;
  if (token.starts_with("<!")) return true;  // the host finds the end of a DOCTYPE
  if (token.starts_with('&')) {
    return !std::ranges::all_of(token.substr(std::max<size_t>(from, 2)), is_name_byte);
  }
  for (size_t at = from; at < token.size(); ++at) {
    if (open_quote_) {
      at = token.find(open_quote_, at);
      if (at == token.npos) return false;
      open_quote_ = 0;
    } else if (token[at] == '"' || token[at] == '\'') {
      open_quote_ = token[at];
    } else if (token[at] == '>') {
      return true;
    }
  }
  return false;
}

}  // namespace spex
