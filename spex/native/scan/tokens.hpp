// Names, namespace bindings and attributes, as the scanner keeps them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scan/characters.hpp"

namespace spex {

struct Name {
  std::string_view qualified, prefix, local;
  mutable int32_t memo = -1;      // the handler's own; -1 whenever the entry is new
  mutable uint64_t memo_bit = 0;  // also its own
  // What an element of this name adds to `TapeNode::names`. The handler may narrow it.
  mutable uint32_t tape_bits = ~0u;
};

// One namespace declaration. An empty URI undeclares the default namespace.
struct Binding {
  std::string prefix, uri;
  mutable int32_t memo = -1;  // as in Name
  int32_t outer = 0;          // the index of the declaration before it that is in scope, or 0
  uint32_t own_count = 0;     // how many its tag has made, up to this one
  std::optional<size_t> uri_hash = {};  // computed when it is first needed
};

// By index. The first is null, and stands for no namespace.
using Bindings = std::vector<std::unique_ptr<Binding>>;

enum class TapeKind : uint8_t { kElement, kText, kComment, kInstruction, kEndTag };

struct ElementRules;

// Indexes of bindings.
constexpr int32_t kUnbound = -1, kNoNamespace = 0, kXmlNamespace = 1;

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
  TapeKind kind = TapeKind::kElement;    // The tape has a nameless entry for each other kind.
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

// What decoding changes in an attribute's value: '&' and control characters.
inline uint64_t special_bytes(uint64_t word) {
  return bytes_below(word, ' ') | bytes_equal(word, '&');
}

// This function and the next two read up to eight bytes beyond what they are given.
inline bool is_verbatim_value(std::string_view literal) {
  for (size_t at = 0; at < literal.size(); at += 8) {
    const uint64_t found = special_bytes(load_word(literal.data() + at));
    if (found) return at + first_byte(found) >= literal.size();
  }
  return true;
}

// Both take only simple references. The result lies in the buffer, unless nothing changes.
std::string_view decode_value(std::string_view literal, std::string& buffer);
std::string_view decode_text(std::string_view text, std::string& buffer);

}  // namespace spex
