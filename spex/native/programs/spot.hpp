// The nodes of XPath's data model inside one whole element of the tape, and the ways between them.
#pragma once

#include "engine/automaton.hpp"
#include "futures/runtime.hpp"

namespace spex {

// One node of the data model. A text is named by its first piece.
struct Spot {
  enum Part : uint32_t {
    kSelf,        // an element, a comment or an instruction
    kTextBefore,  // the text that starts before the tape's node, or with it
    kLastText,    // the text that starts right before the element's end tag
    kAttributes,  // the first attribute; the others count on from here
  };

  explicit operator bool() const { return node; }
  bool is_element() const { return part == kSelf && node->kind() == TapeKind::kElement; }
  NodeKind kind() const {
    if (part != kSelf) return part >= kAttributes ? kAttribute : kText;
    return node->kind() == TapeKind::kElement   ? kElement
           : node->kind() == TapeKind::kComment ? kComment
                                                : kInstruction;
  }
  // Rises in document order. Of the texts that end together, the deepest comes first.
  std::pair<const TapeNode*, uint32_t> order() const {
    constexpr uint32_t kOwn = 1u << 31;
    if (part == kLastText) return {node->end(), node->size};
    return {node, part == kTextBefore ? kOwn - 1 : kOwn + part};
  }

  const TapeNode* node = nullptr;
  uint32_t part = kSelf;
};

void sort_in_document_order(std::vector<Spot>& spots);

// The first child of `parent` that starts with `node` or with the text before it.
inline Spot child_from(const TapeNode* parent, const TapeNode* node) {
  if (node == parent->end()) {
    return parent->last_text == parent->close ? Spot() : Spot{parent, Spot::kLastText};
  }
  const bool is_text = node->lead != node->at || node->kind() == TapeKind::kText;
  return {node, is_text ? Spot::kTextBefore : Spot::kSelf};
}

inline Spot first_child(const TapeNode* element) { return child_from(element, element + 1); }

inline Spot next_child(const TapeNode* parent, Spot child) {
  if (child.part == Spot::kSelf) return child_from(parent, child.node->end());
  if (child.part == Spot::kLastText) return {};
  const TapeNode* node = child.node;
  while (node != parent->end() && node->kind() == TapeKind::kText) ++node;
  return node == parent->end() ? Spot() : Spot{node};
}

// Calls `visit` for the descendants in document order, until it returns true.
template <class Visit>
bool visit_descendants(const TapeNode* top, Visit visit) {
  const TapeNode* parent = top;
  for (Spot spot = first_child(top);;) {
    while (!spot) {
      if (parent == top) return false;
      const Spot ended{std::exchange(parent, parent->parent())};
      spot = next_child(parent, ended);
    }
    if (visit(spot)) return true;
    spot = spot.is_element() ? first_child(parent = spot.node) : next_child(parent, spot);
  }
}

// A program is a plain evaluator, and so can take quadratic time where futures take linear time.
// It gives up then, before it has had any effect.
struct TooMuchWork {};

// What the parts of the programs share while they run in one element.
class Scene {
 public:
  Scene(const Network& network, Automaton& automaton, Runtime& runtime)
      : network(network), automaton(automaton), runtime(runtime) {}

  void spend(int64_t work) {
    if ((budget -= work) < 0) [[unlikely]] {
      throw TooMuchWork();
    }
  }

  // A node's parent, or null for the element in which the programs run.
  const TapeNode* parent_of(Spot spot) const {
    if (spot.part >= Spot::kLastText) return spot.node;
    return spot.node == top ? nullptr : spot.node->parent();
  }

  const TapeAttribute& attribute(Spot spot) const {
    return tape->attributes(*spot.node)[spot.part - Spot::kAttributes];
  }
  // The name of an instruction lasts only until the next call.
  const Name& name_of(Spot spot);
  const Binding* binding_of(Spot spot) const;

  // The string value. It lasts until the next call.
  [[gnu::always_inline]] std::string_view string_of(Spot spot) {
    const TapeNode& node = *spot.node;
    const std::string_view text = spot.part >= Spot::kAttributes ? tape->value(attribute(spot))
                                  : spot.is_element() && node.size == 1
                                      ? tape->text_inside(node, node.last_text, node.close)
                                      : string_of_other(spot);
    spend_on_text(text);
    return text;
  }
  // What the string value is decoded from, if that is one stretch of input. Otherwise null.
  std::string_view raw_string_of(Spot spot) const {
    if (spot.part >= Spot::kAttributes) {
      return attribute(spot).has_details() ? std::string_view() : tape->raw_value(attribute(spot));
    }
    const bool is_last_text =
        spot.part == Spot::kLastText || (spot.is_element() && spot.node->size == 1);
    return is_last_text ? tape->raw_text(spot.node->last_text, spot.node->close)
                        : std::string_view();
  }
  void spend_on_text(std::string_view text) { spend(text.size() / 32); }

  const Network& network;
  Automaton& automaton;
  Runtime& runtime;
  Tape* tape = nullptr;
  const TapeNode* top = nullptr;
  int64_t budget = 0;
  double position = 0, last = 0;  // for the stage of a ranking that is being tested

 private:
  std::string_view string_of_other(Spot spot);
  void append_text(Spot text);

  std::string joined_;
  Name target_;
};

}  // namespace spex
