// The one spelling of XML that results have, as in spex/output/markup.py, and the way back to text.
#pragma once

#include "engine/network.hpp"
#include "results/buffer.hpp"
#include "scan/tape.hpp"

namespace spex {

void append_escaped_text(Buffer& out, std::string_view text);
void append_escaped_json(Buffer& out, std::string_view text);
void append_leaf(Buffer& out, NodeKind kind, std::string_view name, std::string_view value);
// Leaves out the closing ">", which may become "/>".
void append_start_tag(Buffer& out, StartTag& tag);
// The declarations that an element inherits, and needs in order to stand on its own.
void append_inherited_declarations(Buffer& out, const StartTag& tag);

// The bindings in effect, in the order of their declarations, without that of `xml`.
std::vector<const Binding*> bindings_in_scope(const StartTag& tag);

// Spells a sequence of tokens. It holds back the end of each start tag, which may become "/>".
class Speller {
 public:
  void start_tag(Buffer& out, StartTag& tag) {
    append_start_tag(content(out), tag);
    in_start_tag_ = true;
  }
  void end_tag(Buffer& out, const Name& name) {
    if (std::exchange(in_start_tag_, false)) return out.append("/>");
    out.append("</");
    out.append(name.qualified);
    out.append('>');
  }
  void text(Buffer& out, std::string_view piece) { append_escaped_text(content(out), piece); }
  void leaf(Buffer& out, NodeKind kind, std::string_view name, std::string_view value) {
    append_leaf(content(out), kind, name, value);
  }
  // Ends a start tag that is held back, and returns `out` for the element's content.
  Buffer& content(Buffer& out) {
    if (std::exchange(in_start_tag_, false)) out.append('>');
    return out;
  }
  void reset() { in_start_tag_ = false; }

 private:
  bool in_start_tag_ = false;
};

// Takes the string value out of XML in our own spelling, which may be cut anywhere.
class TextExtractor {
 public:
  void feed(std::string_view xml, Buffer& out);

 private:
  enum { kText, kReference, kMarkupStart, kTag, kComment, kInstruction } state_ = kText;
  char recent_[2] = {};  // the start of a reference's name, or the end of other markup so far
  size_t length_ = 0;
};

}  // namespace spex
