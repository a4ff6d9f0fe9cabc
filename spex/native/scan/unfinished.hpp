// Keeps the cost of a huge token linear when it arrives in small pieces.
#pragma once

#include <cstdint>
#include <string_view>

namespace spex {

// The parser reads a token from its start, and gives up if the input ends first. This class looks
// at each further byte once, and says when another attempt is worth it: when the token may have
// ended, or has doubled in size, so that errors and limits are still noticed.
class UnfinishedToken {
 public:
  void clear() { *this = {}; }
  void note_attempt(size_t size, uint64_t max_token_bytes);
  // `token` is everything from the token's start on.
  bool deserves_attempt(std::string_view token);

 private:
  bool may_have_ended(std::string_view token, size_t from);

  size_t seen_ = 0, next_attempt_ = 0;
  char open_quote_ = 0;
};

}  // namespace spex
