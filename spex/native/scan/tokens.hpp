// What the scanner hands to its handler. A handler has these members:
//
//   void start_element(StartTag& tag);
//   void end_element(const Name& name);                  // also after an empty-element tag
//   bool wants_text() const;                             // if not, text is only checked
//   void text(std::string_view piece, uint64_t offset);  // decoded, whole characters, never empty
//   void comment(std::string_view text, uint64_t offset);
//   void instruction(std::string_view target, std::string_view data, uint64_t offset);
//
// Pieces with no other token between them form one text node. Views last until the call returns.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace spex {

struct Name {
  std::string_view qualified, prefix, local;
  mutable int32_t memo = -1;  // the handler's own; -1 whenever the entry is new
};

// One namespace declaration. An empty URI undeclares the default namespace.
struct Binding {
  std::string prefix, uri;
  mutable int32_t memo = -1;  // as in Name
};

// Attributes leave out namespace declarations, and end with the DTD's defaults.
class StartTag {
 public:
  const Name& name() const;
  const Binding* binding() const;  // null or an empty URI: no namespace
  uint64_t offset() const;

  size_t attribute_count() const;
  const Name& attribute_name(size_t index) const;
  const Binding* attribute_binding(size_t index) const;
  std::string_view attribute_value(size_t index);  // decoded on demand; lasts until the next call
  uint64_t attribute_offset(size_t index) const;   // of its name; the tag's for a default
  bool attribute_is_id(size_t index) const;        // by the DTD, or xml:id

  // Every declaration on the open elements, outermost first, without the one of `xml`.
  std::span<const Binding> bindings() const;
  size_t own_binding_count() const;  // how many of the last ones this tag makes
};

}  // namespace spex
