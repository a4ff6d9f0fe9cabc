// From UTF-8 bytes to tokens. player.hpp describes the handler.
//
// A chunk is taken in slices. A kernel checks each slice's characters and indexes it (kernel.hpp).
// Its tokens are then checked and written on the tape (taper.hpp), and the tape is played to the
// handler. That may leave an open element on the tape for the next slice, but never while the
// scanner waits for input.
//
// Memory: about 200 KB, the open elements, a name table and a tape of a few megabytes at most, and
// the largest tag, comment or instruction.
#pragma once

#include <utility>

#include "scan/player.hpp"
#include "scan/taper.hpp"

namespace spex {

// Bad input is thrown as a ScanError. After any exception, further input is ignored.
template <class Handler>
class Scanner {
 public:
  Scanner(Handler& handler, ScanOptions options)
      : handler_(handler),
        parser_(std::move(options)),
        tape_(parser_.input(), parser_.elements().bindings()),
        taper_(parser_, tape_) {}

  // With `more_is_ready`, the caller promises to feed or close next, and not to wait before that.
  void feed(std::string_view chunk, bool more_is_ready = false) {
    if (!is_stopped_) bytes_ += chunk.size();
    while (!chunk.empty() && !is_stopped_) {
      const std::string_view slice = first_slice(chunk);
      chunk.remove_prefix(slice.size());
      scan(slice, false, more_is_ready || !chunk.empty());
    }
    if (!more_is_ready && !is_stopped_) play(false);
  }

  void close() {
    if (!is_stopped_) scan({}, true, false);
    is_stopped_ = true;
    parser_.report_repairs();
  }

  // Starts on another input. The names stay, with their memos.
  void reset(ScanOptions options) {
    parser_.reset(std::move(options));
    tape_.clear();
    taper_.reset();
    bytes_ = 0;
    is_stopped_ = false;
    handlers_place_.reset();
  }

  // Ignores all further input, errors included. The handler may call this.
  void stop() { is_stopped_ = true; }

  // Whether all input is used up, and did not end in an element's text.
  bool is_after_markup() const {
    return !is_stopped_ && !taper_.in_text && tape_.is_empty() && parser_.is_between_tokens();
  }
  // Only the offset, the line and the column are set.
  ScanError place() const { return handlers_place_ ? *handlers_place_ : parser_.place(); }
  // Between two feeds: the place is this one from now on, after so much expansion.
  void resume(uint64_t offset, uint64_t line, uint64_t column, uint64_t expanded) {
    if (!is_stopped_) parser_.resume(offset, line, column, expanded);
  }

  const Input& input() const { return parser_.input(); }
  const References& references() { return parser_.references(); }
  uint64_t bytes() const { return bytes_; }
  const NameTable& names() { return parser_.elements().names(); }
  bool may_have(const Name& name) { return parser_.elements().may_be_of_this_input(name); }
  // A text node counts once, in however many pieces it comes.
  uint64_t tokens() const { return taper_.tokens; }

 private:
  // A slice ends before a tag if one is near, because a tag that is cut takes the slow path.
  static std::string_view first_slice(std::string_view chunk) {
    if (chunk.size() <= kSliceBytes) return chunk;
    for (size_t at = kSliceBytes - 8; at > kSliceBytes - 1024; at -= 8) {
      const uint64_t tags = bytes_equal(load_word(&chunk[at]), '<');
      if (tags) return chunk.substr(0, at + first_byte(tags));
    }
    return chunk.substr(0, kSliceBytes);
  }

  void scan(std::string_view slice, bool final, bool may_wait) {
    try {
      add_to_tape(slice, final);
    } catch (const Problem& problem) {
      if (play_before_error()) throw parser_.locate(problem);
    } catch (const std::bad_alloc&) {
      is_stopped_ = true;  // The tape may have lost its input.
      throw;
    } catch (...) {
      if (is_stopped_ || play_before_error()) throw;
    }
    if (!is_stopped_) play(may_wait);
  }

  void add_to_tape(std::string_view slice, bool final) {
    const char* const keep = tape_.is_empty() ? parser_.position() : tape_.shorten();
    const bool may_have_token = parser_.refill(keep, slice, final);
    tape_.follow_input(keep);
    if (!may_have_token) return;
    Elements& elements = parser_.elements();
    for (const uint16_t* mark = parser_.input().index().marks;;) {
      mark = taper_.add_ordinary_tokens(mark);
      // What lies between documents may call the host, and entities can make a tape of any length.
      if (elements.is_outside() || elements.needs_trimming()) {
        play(false);
        elements.trim();
      } else if (tape_.is_long()) {
        play(true);
      }
      if (is_stopped_) return;
      const Token token = parser_.next();
      if (token.kind == Token::kUnfinished) break;
      taper_.add(token);
    }
    parser_.check_slice_end();
  }

  // Returns whether the handler wanted the input up to the error.
  bool play_before_error() {
    play(false);
    return !std::exchange(is_stopped_, true);
  }

  [[gnu::noinline]] void play(bool may_wait) {
    const std::span<TapeNode> nodes = tape_.unused();
    if (nodes.empty()) return;
    Player<Handler> player(tape_, handler_, is_stopped_);
    try {
      TapeNode *first = nodes.data(), *const end = first + nodes.size();
      player.latest = &first->lead;
      if (player.give_text(first->lead, first->at))
        first += player.play(first, end, may_wait) - first;
      if (is_stopped_) {
        taper_.tokens -= count_tokens_after(tape_, nodes, player.latest);
        return;
      }
      if (first != end) {  // Its parent, and the text before it, are used up.
        first->lead = first->at;
        first->up = 0;
      }
      tape_.use_up_to(first);
    } catch (...) {
      is_stopped_ = true;
      parser_.input().locate(end_of_tag(tape_.pointer(*player.latest)), handlers_place_.emplace());
      throw;
    }
  }

  // The end of the tag that starts here. Any other token is taken to end where it starts.
  static const char* end_of_tag(const char* at) {
    if (at[0] != '<' || at[1] == '!' || at[1] == '?') return at;
    for (; *at != '>'; ++at) {
      if (*at == '"' || *at == '\'') at = std::strchr(at + 1, *at);
    }
    return at + 1;
  }

  Handler& handler_;
  uint64_t bytes_ = 0;
  bool is_stopped_ = false;
  std::optional<ScanError> handlers_place_;  // of an error that the handler has found
  Parser parser_;
  Tape tape_;
  Taper taper_;
};

}  // namespace spex
