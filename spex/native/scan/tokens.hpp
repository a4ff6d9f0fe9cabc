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

// The bits of `TapeNode::names` that the scanner sets. The others are the handler's to give out.
constexpr uint32_t kHasReferences = 1, kHasOtherNodes = 2, kFirstNameBit = 4;

struct Name {
  std::string_view qualified, prefix, local;
  mutable int32_t memo = -1;      // the handler's own; -1 whenever the entry is new
  mutable uint64_t memo_bit = 0;  // the handler's own; see Automaton::bit_of
  // What an element of this name adds to `TapeNode::names`. The handler may narrow it.
  mutable uint32_t tape_bits = ~(kFirstNameBit - 1);
};

// One namespace declaration. An empty URI undeclares the default namespace.
struct Binding {
  std::string prefix, uri;
  mutable int32_t memo = -1;  // as in Name
  int32_t outer = 0;          // the index of the declaration before it that is in scope, or 0
  uint32_t own_count = 0;     // how many its tag has made, up to this one
  std::optional<size_t> uri_hash = {};  // computed when it is first needed
};

// The bindings by their indexes. The first is null, and stands for no namespace.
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

// A `Spelling` of up to 24 bytes, which most tags fit.
struct TagSpelling {
  static constexpr size_t kMostBytes = 24;

  TagSpelling() = default;
  // A text that is too long matches nothing.
  explicit TagSpelling(std::string_view text) {
    if (text.size() > kMostBytes) return;
    words[0] = 0;
    std::memcpy(words, text.data(), text.size());
    std::memset(masks, 0xFF, text.size());
  }

  // 24 bytes must be readable.
  bool starts(const char* text) const {
    return !(((load_word(text) & masks[0]) ^ words[0]) |
             ((load_word(text + 8) & masks[1]) ^ words[1]) |
             ((load_word(text + 16) & masks[2]) ^ words[2]));
  }

  uint64_t words[3] = {1, 0, 0}, masks[3] = {};
};

// What the scanner keeps about a name.
struct NameEntry : Name {
  Spelling start;                  // its first 16 bytes
  Spelling before_value;           // `name="` with the latest quote, if it fits
  TagSpelling start_tag, end_tag;  // `<name` and `</name>`
  // Elements mostly come in the same order, so the latest order is tried before the hash table.
  mutable NameEntry *first_child = this, *next_sibling = this;
  // The latest order of attributes is tried before the hash table too.
  NameEntry* first_attribute = this;     // as an element's name
  NameEntry* next_attribute = this;      // as an attribute's name
  NameEntry* scope = nullptr;            // the entry of the prefix, which may be the empty name
  NameEntry* declared_prefix = nullptr;  // as the name of a namespace declaration
  const ElementRules* rules = nullptr;   // as an element's name
  uint64_t last_tag = 0;                 // as an attribute's name: the number of its latest tag
  size_t distance_to_value = 0;          // from the byte before ` name="`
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

// Both decoders take only simple references. The result lies in the buffer, unless nothing changes.
std::string_view decode_value(std::string_view literal, std::string& buffer);
std::string_view decode_text(std::string_view text, std::string& buffer);

}  // namespace spex
