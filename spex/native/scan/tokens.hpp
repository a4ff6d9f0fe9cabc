// What the scanner hands to its handler. A handler has these members:
//
//   void start_element(StartTag& tag);
//   void end_element(const Name& name);                  // also after an empty-element tag
//   bool wants_text() const;                             // if not, text is only checked
//   void text(std::string_view piece, uint64_t offset);  // decoded, whole characters, never empty
//   void comment(std::string_view text, uint64_t offset);
//   void instruction(std::string_view target, std::string_view data, uint64_t offset);
//
// A leaf is an element with nothing but text in it. With both of these, a handler has leaves only
// checked: those whose `memo_bit` it names, and those without such a bit that it ignores.
//
//   bool ignores_leaf(const Name& name, const Binding* binding);
//   uint64_t ignored_leaves(bool with_attributes) const;  // 0 while it wants text
//
// Pieces with no other token between them form one text node. Views last until the call returns.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scan/input.hpp"

namespace spex {

struct Name {
  std::string_view qualified, prefix, local;
  mutable int32_t memo = -1;      // the handler's own; -1 whenever the entry is new
  mutable uint64_t memo_bit = 0;  // also its own
};

// One namespace declaration. An empty URI undeclares the default namespace.
struct Binding {
  std::string prefix, uri;
  mutable int32_t memo = -1;  // as in Name
};

struct ElementRules;

// Indexes of bindings.
constexpr int32_t kUnbound = -1, kNoNamespace = 0, kXmlNamespace = 1, kFirstDeclared = 2;

// Up to 16 bytes, to be compared in two steps. By default it matches no text.
struct Spelling {
  static constexpr size_t kMostBytes = 16;

  // 16 bytes must be readable.
  bool starts(const char* text) const {
    return !(((load_word(text) & masks[0]) ^ words[0]) |
             ((load_word(text + 8) & masks[1]) ^ words[1]));
  }

  uint64_t words[2] = {1, 0}, masks[2] = {};
};

// What the scanner keeps about a name.
struct NameEntry : Name {
  Spelling start;                  // its first 16 bytes
  Spelling end_tag, before_value;  // `</name>` and `name="` with the latest quote, if they fit
  // Attributes mostly come in the same order, so the latest order is tried before the hash table.
  NameEntry* first_attribute = this;     // as an element's name
  NameEntry* next_attribute = this;      // as an attribute's name
  NameEntry* scope = nullptr;            // the entry of the prefix, which may be the empty name
  NameEntry* declared_prefix = nullptr;  // as the name of a namespace declaration
  const ElementRules* rules = nullptr;   // as an element's name
  uint64_t last_tag = 0;                 // as an attribute's name: the number of its latest tag
  int32_t binding = kUnbound;            // as a prefix
  bool involves_namespaces = false;      // as an attribute's name: it has a prefix or declares one
  bool is_in_use = false;                // while the table is swept
  std::string text;
};

struct Attribute {
  NameEntry* name;
  const char* at;
  std::string_view value;
  bool is_decoded;  // if not, it lies in the input and has only simple references
  bool is_id;
};

// Attributes leave out namespace declarations, and end with the DTD's defaults.
class StartTag {
 public:
  explicit StartTag(const Input& input) : input_(input) {}

  const Name& name() const { return *name_; }
  // Null or an empty URI: no namespace.
  const Binding* binding() const { return binding_of(*name_); }
  uint64_t offset() const { return input_.offset(at_); }
  // All of the element's content, if that is known to be only text. It lasts as long as the tag.
  bool is_leaf() const { return leaf_text_.data(); }
  std::string_view leaf_text() const { return leaf_text_; }

  size_t attribute_count() const { return attribute_count_; }
  const Name& attribute_name(size_t index) const { return *attributes_[index].name; }
  // The first from `index` on whose `memo_bit` is not among these, or the count.
  size_t next_attribute(size_t index, uint64_t ignored) const {
    while (index < attribute_count_ && attributes_[index].name->memo_bit & ignored) ++index;
    return index;
  }
  const Binding* attribute_binding(size_t index) const {
    const NameEntry& name = *attributes_[index].name;
    return name.involves_namespaces ? binding_of(name) : nullptr;
  }
  // Decoded on demand; lasts until the next call.
  std::string_view attribute_value(size_t index) {
    const Attribute& attribute = attributes_[index];
    return attribute.is_decoded || is_verbatim(attribute.value) ? attribute.value
                                                                : decode(attribute.value);
  }
  // Of its name; the tag's for a default.
  uint64_t attribute_offset(size_t index) const { return input_.offset(attributes_[index].at); }
  // By the DTD, or xml:id.
  bool attribute_is_id(size_t index) const { return attributes_[index].is_id; }

  // Every declaration on the open elements, outermost first, without the one of `xml`.
  std::span<const Binding> bindings() const {
    return {bindings_.data() + kFirstDeclared, binding_count_ - kFirstDeclared};
  }
  // How many of the last ones this tag makes.
  size_t own_binding_count() const { return own_binding_count_; }

 private:
  friend class Elements;

  const Binding* binding_of(const NameEntry& name) const {
    const int32_t index = name.scope->binding;
    return index == kNoNamespace ? nullptr : &bindings_[index];
  }

  // What decoding changes: '&' and control characters.
  static uint64_t special_bytes(uint64_t word) {
    return bytes_below(word, ' ') | bytes_equal(word, '&');
  }

  // Both read up to eight bytes beyond the literal.
  static bool is_verbatim(std::string_view literal) {
    for (size_t at = 0; at < literal.size(); at += 8) {
      const uint64_t found = special_bytes(load_word(literal.data() + at));
      if (found) return at + first_byte(found) >= literal.size();
    }
    return true;
  }
  std::string_view decode(std::string_view literal);

  const Input& input_;
  NameEntry* name_ = nullptr;
  const char* at_ = nullptr;
  std::string_view leaf_text_;
  // Both vectors keep their unused elements, so that no tag has to allocate.
  std::vector<Attribute> attributes_;
  std::vector<Binding> bindings_;
  size_t attribute_count_ = 0, own_binding_count_ = 0, binding_count_ = kFirstDeclared;
  std::string decoded_;
};

}  // namespace spex
