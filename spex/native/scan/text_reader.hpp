// The fast path for text that has references, or meets the end of the window.
#pragma once

#include <memory>

#include "scan/references.hpp"

namespace spex {

class TextReader {
 public:
  struct Run {
    const char* end;       // at markup, or at what is left to the parser
    const uint16_t* mark;  // no mark before this one lies at or after `end`
  };

  TextReader(const Input& input, References& references)
      : input_(input), references_(references), buffer_(new char[kMaxWindowBytes + kBlockBytes]) {}

  // `check` and `decode` read text from `at`. `mark` is the first mark from there on.
  // `check` takes only simple references, and notes what they hide.
  Run check(const char* at, const uint16_t* mark, uint8_t& hidden) const;
  Run decode(const char* at, const uint16_t* mark);
  std::string_view decoded() const { return decoded_; }

 private:
  const Input& input_;
  References& references_;
  std::unique_ptr<char[]> buffer_;
  std::string_view decoded_;
};

}  // namespace spex
