// Hands the nodes of a tape to a handler, as tokens. A handler has these members:
//
//   void start_element(StartTag& tag);
//   void end_element(const Name& name);                  // also after an empty-element tag
//   bool wants_text() const;
//   void text(std::string_view piece, uint64_t offset);  // decoded, whole characters, never empty
//   void comment(std::string_view text, uint64_t offset);
//   void instruction(std::string_view target, std::string_view data, uint64_t offset);
//
// In the place of `start_element` it may have this one, and look ahead on the tape:
//
//   Visit meet(StartTag& tag, bool may_wait);
//
// Pieces with no other token between them form one text node. Views last until the call returns.
#pragma once

#include "scan/tape.hpp"

namespace spex {

enum class Visit {
  kEnter,     // The element has started, and its tokens follow.
  kPassOver,  // Only for an element that is whole: none of its tokens are wanted.
  kWait,      // Only if it may, which takes an open one: it comes again, with more of its content.
};

template <class Handler>
class Player {
 public:
  Player(Tape& tape, Handler& handler, const bool& is_stopped)
      : tape_(tape), handler_(handler), is_stopped_(is_stopped) {}

  // Plays a run of siblings, which may start and end inside open elements. Returns where it paused.
  const TapeNode* play(const TapeNode* node, const TapeNode* end, bool may_wait) {
    const TapeNode* inside = nullptr;  // the innermost whole element that was entered
    size_t depth = 0;                  // of those
    // The text before the first node belongs to the caller.
    for (bool is_first = true; node != end && !is_stopped_; is_first = false) {
      if (!is_first && !give_text(node->lead, node->at, depth ? inside : nullptr)) break;
      latest = &node->at;
      if (node->kind() != TapeKind::kElement) [[unlikely]] {
        play_other(*node++);
      } else if (const Visit visit = meet(*node, may_wait); visit == Visit::kPassOver) {
        latest = &node->close;
        node = node->end();
      } else if (visit == Visit::kWait) {
        break;
      } else {
        if (!node->is_open()) {
          inside = node;
          ++depth;
        }
        ++node;
      }
      while (depth && node == inside->end() && !is_stopped_) {
        if (!give_text(inside->last_text, inside->close, inside)) break;
        latest = &inside->close;
        handler_.end_element(static_cast<const Name&>(*inside->name));
        if (--depth) inside = inside->parent();
      }
    }
    return node;
  }

  // Returns false if the handler has stopped the pass.
  [[gnu::always_inline]] bool give_text(const uint32_t& begin, uint32_t end,
                                        const TapeNode* whole_parent = nullptr) {
    if (!handler_.wants_text() || begin == end) return true;
    latest = &begin;
    handler_.text(
        whole_parent ? tape_.text_inside(*whole_parent, begin, end) : tape_.text(begin, end),
        tape_.offset(begin));
    return !is_stopped_;
  }

  // The field of a node that has the position of the token that was handed over last.
  const uint32_t* latest = nullptr;

 private:
  [[gnu::always_inline]] Visit meet(const TapeNode& element, bool may_wait) {
    StartTag tag(tape_, element);
    if constexpr (requires { &Handler::meet; }) {
      return handler_.meet(tag, element.is_open() && may_wait && !tape_.is_long_from(element));
    } else {
      handler_.start_element(tag);
      return Visit::kEnter;
    }
  }

  void play_other(const TapeNode& node) {
    const uint64_t offset = tape_.offset(node.at);
    switch (node.kind()) {
      case TapeKind::kEndTag:
        return handler_.end_element(static_cast<const Name&>(*tape_.attributes(node)->name));
      case TapeKind::kComment:
        return handler_.comment(tape_.string_of(node), offset);
      case TapeKind::kInstruction:
        return handler_.instruction(tape_.string_of(node, 1), tape_.string_of(node), offset);
      default:
        const std::string_view piece = tape_.string_of(node);
        if (handler_.wants_text() && !piece.empty()) handler_.text(piece, offset);
    }
  }

  Tape& tape_;
  Handler& handler_;
  const bool& is_stopped_;
};

// How many tokens of these nodes come after the one at which a player has stopped.
uint64_t count_tokens_after(Tape& tape, std::span<const TapeNode> nodes, const uint32_t* latest);

}  // namespace spex
