// Most elements are written just as results spell them, and are then copied in one piece.
#pragma once

#include "scan/tape.hpp"

namespace spex {

class VerbatimFinder {
 public:
  explicit VerbatimFinder(const Tape& tape) : tape_(tape) {}

  // The input of a whole element, if that is its spelling. Otherwise null. Elements must be asked
  // about in document order; those around a known obstacle are not looked at again.
  std::string_view spelling_of(const TapeNode& element);

 private:
  const char* end_if_regular(const TapeNode& node, uint32_t scope) const;

  const Tape& tape_;
  const TapeNode* obstacle_ = nullptr;  // No element that starts up to here is tried.
};

}  // namespace spex
