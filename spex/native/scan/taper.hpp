// Checks tokens and writes them on the tape.
//
// The fast path walks from mark to mark of the window's index, as long as the tokens are ordinary:
// whole, well-formed, and with names that were seen before. It reports no error of syntax: it
// leaves any other token untouched to the Parser, and takes over again after it.
#pragma once

#include "scan/parser.hpp"
#include "scan/tape.hpp"
#include "scan/text_reader.hpp"

namespace spex {

class Taper {
 public:
  Taper(Parser& parser, Tape& tape)
      : parser_(parser), tape_(tape), text_(parser.input(), parser.references()) {}
  void reset() { tokens = in_text = 0; }

  // The fast path. `mark` and the mark returned lie no further than the parser's position.
  const uint16_t* add_ordinary_tokens(const uint16_t* mark);
  // Adds one token of the parser's.
  void add(const Token& token);

  uint64_t tokens = 0;   // A text node counts once, in however many pieces it comes.
  bool in_text = false;  // whether the latest token was text

 private:
  struct Text {
    const char *lead, *end;  // what is not yet on the tape
    const uint16_t* mark;
  };

  // Adds ordinary tokens up to the end of the top-level element. With `kOnlyRootTag` it adds only
  // the start tag of a further one, or all of it if it is a leaf.
  template <bool kOnlyRootTag>
  const uint16_t* add_run(const uint16_t* mark);
  Text read_text(const char* at, const uint16_t* mark);
  TapeNode& complete_tag(NameEntry& name, const char* lead, const char* tag,
                         size_t attribute_count);
  TapeNode& add_completed_tag(const char* lead);

  Parser& parser_;
  Tape& tape_;
  TextReader text_;
};

}  // namespace spex
