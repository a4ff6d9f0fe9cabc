// The tape: the tokens that are checked and not yet handed over, as a tree over the input buffer.
//
// It has a node for each element, in document order. A node knows the size of its subtree, so a
// reader can pass over an element or look inside it. Ordinary text has no node: it is the stretch
// of input before a tag, and is decoded when it is read. So are the values of attributes.
//
// The front of the tape is dropped as it is used. Positions are 32-bit numbers that stay as they
// are then, and start again whenever the tape is empty.
#pragma once

#include <span>
#include <utility>

#include "scan/input.hpp"
#include "scan/tokens.hpp"

namespace spex {

struct TapeNode {
  TapeKind kind() const { return name->kind; }
  bool is_open() const { return size == 0; }
  const TapeNode* end() const { return this + size; }
  const TapeNode* parent() const { return this - up; }

  const NameEntry* name;
  uint32_t lead, at;          // the text before it, and its own place
  uint32_t last_text, close;  // the text before its end tag, and the place of that
  uint32_t size;              // in nodes, with itself; 0 while it is open
  uint32_t up;                // how far back its parent lies, if that is still on the tape
  uint32_t names;             // the `tape_bits` of all the nodes inside it
  uint32_t attributes;        // where they start; they end where those of the next node start
  int32_t binding;            // of its name
  uint32_t scope;             // twice the index of the latest binding, plus 1 if it made that one
};

// An attribute, or else a string of a node that is no element, or the name of an end tag.
struct TapeAttribute {
  static constexpr uint16_t kHasDetails = UINT16_MAX, kMostBindings = 1 << 15;
  bool has_details() const { return size == kHasDetails; }

  const NameEntry* name;
  // As a rule the place and the size of a value that follows `name="`, and has only simple
  // references. Otherwise `value` is the place of its details.
  uint32_t value;
  uint16_t size;
  uint16_t marks = 0;  // twice the index of its binding, plus 1 for an ID
};

class Tape {
 public:
  struct Details {
    uint64_t size;
    uint32_t at;
    uint32_t value;  // if it is not a copy, which follows the details
    int32_t binding;
    bool is_copy, is_id;
  };

  // Writes nodes. The fast path works on a copy, which stays in registers.
  struct Pen {
    uint32_t position(const char* at) const { return uintptr_t(at) - input_zero; }

    // Adds a node whose attributes start at `attribute`. The caller moves that past them.
    [[gnu::always_inline]] TapeNode& add(const NameEntry& name, const char* lead, const char* at) {
      TapeNode& added = *node++;
      added.name = &name;
      added.lead = position(lead);
      added.at = position(at);
      added.up = uint32_t(uintptr_t(&added) - uintptr_t(open)) / sizeof added;
      added.attributes = uintptr_t(attribute) - attribute_zero;
      return added;
    }
    [[gnu::always_inline]] void finish_leaf(TapeNode& leaf, const char* text, const char* close) {
      leaf.last_text = position(text);
      leaf.close = position(close);
      leaf.size = 1;
      leaf.names = 0;
      names |= leaf.name->tape_bits;
    }
    [[gnu::always_inline]] void enter(TapeNode& element) {
      element.size = 0;
      if (!open) element.up = 0;
      element.names = std::exchange(names, 0);  // those before it, until it ends
      open = &element;
    }
    // Some element on the tape must be open.
    [[gnu::always_inline]] void leave(const char* last_text, const char* close) {
      TapeNode& element = *open;
      element.last_text = position(last_text);
      element.close = position(close);
      element.size = node - open;
      names |= std::exchange(element.names, names) | element.name->tape_bits;
      open = element.up ? open - element.up : nullptr;
    }

    TapeNode* node = nullptr;
    TapeNode* open = nullptr;
    TapeAttribute* attribute = nullptr;
    uint32_t names = 0;  // inside the open element so far
    uintptr_t input_zero = 0, attribute_zero = 0;
  };

  Tape(const Input& input, const Bindings& bindings);

  // Writing. Room must be made first; `add_details` makes its own.
  void make_room(size_t nodes, size_t attributes);
  void add_end_tag(const NameEntry& name, const char* lead, const char* at);
  // A text is the input from `lead` to `at`, and then `decoded`.
  void add_text(const char* lead, const char* at, std::string_view decoded);
  void add_comment(const char* at, std::string_view text);
  void add_instruction(const char* at, std::string_view target, std::string_view data);
  void add_attribute(const Attribute& attribute, int32_t binding);

  Pen pen;
  uint8_t hidden = 0;  // what the references that are not yet decoded may stand for
  bool has_carriage_return = false;

  // Using the tape up.
  bool is_empty() const { return first_ == pen.node; }
  // Whether the tape would be too long, if it started at this node.
  bool is_long_from(const TapeNode& node) const;
  bool is_long() const { return !is_empty() && is_long_from(*first_); }
  // The nodes that are still to be handed over.
  std::span<TapeNode> unused();
  void use_up_to(TapeNode* node);
  void clear();
  // Before the input is refilled: where its buffer must start, unless the tape is empty.
  const char* shorten();
  // After the input is refilled. `was_at` is where the buffer's first byte lay before.
  void follow_input(const char* was_at);

  // Reading. What is decoded lasts until the next call.
  const Input& input() const { return input_; }
  const char* pointer(uint32_t position) const {
    return reinterpret_cast<const char*>(pen.input_zero + position);
  }
  uint64_t offset(uint32_t position) const { return input_.offset(pointer(position)); }
  const Binding* binding(int32_t index) const { return bindings_[index].get(); }

  std::string_view raw_text(uint32_t begin, uint32_t end) const {
    return {pointer(begin), end - begin};
  }
  std::string_view text(uint32_t begin, uint32_t end) {
    return decode_text(raw_text(begin, end), text_buffer_);
  }
  // Whether the texts inside an element are as they were written.
  bool is_verbatim(const TapeNode& element) const {
    return !((element.names & kHasReferences) | has_carriage_return);
  }
  std::string_view text_inside(const TapeNode& element, uint32_t begin, uint32_t end) {
    return is_verbatim(element) ? raw_text(begin, end) : text(begin, end);
  }

  const TapeAttribute* attributes(const TapeNode& node) const {
    return reinterpret_cast<const TapeAttribute*>(pen.attribute_zero + node.attributes);
  }
  const TapeAttribute* attributes_end(const TapeNode& node) const { return attributes((&node)[1]); }
  const Details& details(const TapeAttribute& attribute) const {
    return *reinterpret_cast<const Details*>(details_.data() +
                                             (attribute.value - dropped_details_));
  }
  std::string_view raw_value(const TapeAttribute& plain) const {
    return {pointer(plain.value), plain.size};
  }
  std::string_view value(const TapeAttribute& attribute) {
    if (attribute.has_details()) [[unlikely]] {
      return string(attribute);
    }
    const std::string_view raw = raw_value(attribute);
    return is_verbatim_value(raw) ? raw : decode_value(raw, value_buffer_);
  }
  // The string of a text, a comment or an instruction. An instruction's target is its string 1.
  std::string_view string_of(const TapeNode& node, size_t number = 0) const {
    return string(attributes(node)[number]);
  }

 private:
  // Memory that is not cleared, so that only its used part counts.
  template <class T>
  struct Room {
    T* data() const { return memory.get(); }
    std::unique_ptr<T[]> memory;
    size_t capacity = 0;
  };

  TapeNode& add_other(TapeKind kind, const char* lead, const char* at);
  void add_string(std::string_view text);
  void add_details(const NameEntry* name, Details details, std::string_view value);
  std::string_view string(const TapeAttribute& detailed) const;
  bool is_in_input(std::string_view text) const;
  void move_nodes(TapeNode* to);
  void move_attributes(TapeAttribute* to);
  TapeAttribute* first_attribute() const;
  void drop_used_details();

  const Input& input_;
  const Bindings& bindings_;
  NameEntry other_names_[5];  // by TapeKind
  Room<TapeNode> nodes_;
  Room<TapeAttribute> attributes_;
  TapeNode* first_ = nullptr;
  std::vector<uint64_t> details_;
  uint32_t dropped_details_ = 0;
  std::string text_buffer_, value_buffer_;
};

// An element on the tape. Attributes leave out namespace declarations, and end with the DTD's
// defaults.
class StartTag {
 public:
  StartTag(Tape& tape, const TapeNode& node) : tape_(tape), node_(node) {}

  Tape& tape() const { return tape_; }
  const TapeNode& node() const { return node_; }

  const Name& name() const { return *node_.name; }
  // Null or an empty URI: no namespace.
  const Binding* binding() const { return tape_.binding(node_.binding); }
  uint64_t offset() const { return tape_.offset(node_.at); }
  // All of the element's content, if that is one text which needs no decoding. Otherwise null.
  std::string_view plain_content() const {
    if (node_.size != 1 || node_.names & kHasReferences) return {};
    const std::string_view text = tape_.raw_text(node_.last_text, node_.close);
    return tape_.has_carriage_return && text.find('\r') != text.npos ? std::string_view() : text;
  }

  size_t attribute_count() const { return tape_.attributes_end(node_) - tape_.attributes(node_); }
  const Name& attribute_name(size_t index) const { return *attribute(index).name; }
  // The first attribute from `index` on whose `memo_bit` is not in `ignored`, or else their count.
  size_t next_attribute(size_t index, uint64_t ignored) const {
    const size_t count = attribute_count();
    while (index < count && attribute(index).name->memo_bit & ignored) ++index;
    return index;
  }
  const Binding* attribute_binding(size_t index) const {
    const TapeAttribute& each = attribute(index);
    return tape_.binding(each.has_details() ? tape_.details(each).binding : each.marks / 2);
  }
  // Decoded on demand; lasts until the next call.
  std::string_view attribute_value(size_t index) { return tape_.value(attribute(index)); }
  // The offset of an attribute's name, or of the tag if the attribute is a default.
  uint64_t attribute_offset(size_t index) const {
    const TapeAttribute& each = attribute(index);
    return tape_.offset(each.has_details() ? tape_.details(each).at
                                           : each.value - each.name->qualified.size() - 2);
  }
  // Whether the DTD declares an attribute as an ID, or it is xml:id.
  bool attribute_is_id(size_t index) const {
    const TapeAttribute& each = attribute(index);
    return each.has_details() ? tape_.details(each).is_id : each.marks % 2;
  }

  bool has_bindings() const { return node_.scope; }
  // The declarations on the open elements, outermost first, without the one of `xml`.
  std::vector<const Binding*> bindings() const { return last_bindings(SIZE_MAX); }
  // How many of the last `bindings` this tag declares itself.
  size_t own_binding_count() const {
    return node_.scope % 2 ? tape_.binding(node_.scope / 2)->own_count : 0;
  }
  std::vector<const Binding*> own_bindings() const {
    return node_.scope % 2 ? last_bindings(own_binding_count()) : std::vector<const Binding*>();
  }

 private:
  const TapeAttribute& attribute(size_t index) const { return tape_.attributes(node_)[index]; }
  std::vector<const Binding*> last_bindings(size_t most) const;

  Tape& tape_;
  const TapeNode& node_;
};

}  // namespace spex
