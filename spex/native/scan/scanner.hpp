// From UTF-8 bytes to tokens. tokens.hpp describes the handler.
//
// A chunk is taken in slices. A kernel checks each slice's characters and indexes it (kernel.hpp).
// The fast path in this file then walks from mark to mark, as long as the tokens are ordinary:
// whole, well-formed, and with names that were seen before. It reports no error of syntax: it
// leaves any other token untouched to the Parser, and takes over again after it.
//
// Memory: about 200 KB, the open elements, a name table of a few megabytes at most, and the
// largest tag, comment or instruction.
#pragma once

#include <utility>

#include "scan/parser.hpp"
#include "scan/text_reader.hpp"

namespace spex {

// Bad input is thrown as a ScanError. After any exception, further input is ignored.
template <class Handler>
class Scanner {
 public:
  Scanner(Handler& handler, ScanOptions options)
      : handler_(handler),
        parser_(std::move(options)),
        text_(parser_.input(), parser_.references()) {}

  void feed(std::string_view chunk) {
    if (!is_stopped_) bytes_ += chunk.size();
    for (size_t done = 0; done < chunk.size() && !is_stopped_; done += kSliceBytes) {
      scan(chunk.substr(done, kSliceBytes), false);
    }
  }

  void close() {
    if (!is_stopped_) scan({}, true);
    is_stopped_ = true;
    parser_.report_repairs();
  }

  // Starts on another input. The names stay, with their memos.
  void reset(ScanOptions options) {
    parser_.reset(std::move(options));
    bytes_ = tokens_ = 0;
    in_text_ = is_stopped_ = false;
  }

  // Ignores all further input, errors included. The handler may call this.
  void stop() { is_stopped_ = true; }

  // Whether all input is used up, and ended with markup inside an element.
  bool is_after_markup() const {
    return !is_stopped_ && !in_text_ && parser_.allows_fast_path() && place().offset == bytes_;
  }
  // Only the offset, the line and the column are set.
  ScanError place() const {
    ScanError place;
    parser_.input().locate(parser_.position(), place);
    return place;
  }

  uint64_t bytes() const { return bytes_; }
  // A text node counts once, in however many pieces it comes.
  uint64_t tokens() const { return tokens_ + in_text_; }

 private:
  void scan(std::string_view slice, bool final) {
    try {
      if (!parser_.refill(slice, final)) return;
      const uint16_t* mark = parser_.input().index().marks;
      do {
        if (parser_.allows_fast_path()) mark = scan_ordinary_tokens(mark);
      } while (!is_stopped_ && deliver(parser_.next()) && !is_stopped_);
      if (!is_stopped_) parser_.check_slice_end();
    } catch (const Problem& problem) {
      is_stopped_ = true;
      throw parser_.locate(problem);
    } catch (...) {
      is_stopped_ = true;
      throw;
    }
  }

  // Returns a mark that does not lie beyond the parser's new position.
  [[gnu::noinline]] const uint16_t* scan_ordinary_tokens(const uint16_t* mark) {
    const Input& input = parser_.input();
    const char* const window = input.window();
    const char* at = parser_.position();
    while (window + *mark < at) ++mark;
    for (;;) {
      const char* tag = window + *mark;
      const bool wants_text = handler_.wants_text();
      if (*tag != '<' || (wants_text && tag != at)) {
        std::string_view piece(at, tag - at);
        if (*tag != '<' || input.index().has_carriage_return) {
          const auto run = wants_text ? text_.decode(at, mark) : text_.check(at, mark);
          tag = run.end;
          mark = run.mark;
          piece = text_.decoded();
        }
        in_text_ |= tag != at;
        if (wants_text && tag != at) handler_.text(piece, input.offset(at));
        at = tag;
        if (*tag != '<' || is_stopped_) break;
      }
      in_text_ |= tag != at;
      at = tag;

      bool closes = true;
      if (tag[1] == '/') {
        const char* const end = end_tag(tag);
        if (!end) [[unlikely]] {
          break;
        }
        at = end;
        ++mark;
      } else {
        const char* const end = start_tag(tag, mark);
        if (!end) [[unlikely]] {
          break;
        }
        at = end;
        closes = end[-2] == '/';
        open_element();
        if (is_stopped_) break;
      }
      if (closes) {
        close_element();
        if (is_stopped_ || parser_.elements().is_outside()) break;
      }
    }
    parser_.move_to(at);
    return mark;
  }

  // [42] ETag. Returns its end, or null.
  [[gnu::always_inline]] const char* end_tag(const char* tag) {
    const NameEntry& open = parser_.elements().innermost();
    const char* const name = tag + 2;
    const size_t length = open.qualified.size();
    if (length > 16 && static_cast<ptrdiff_t>(length) > parser_.input().end() - name)
      return nullptr;
    if (!starts_with(name, open) || name[length] != '>') return nullptr;
    return name + length + 1;
  }

  // [40] STag, [44] EmptyElemTag. Returns its end and moves `mark` past it, or returns null.
  [[gnu::always_inline]] const char* start_tag(const char* tag, const uint16_t*& mark) {
    Elements& elements = parser_.elements();
    const char* at = tag + 1;
    const size_t length = distance_to_next(parser_.input().index().name_ends, at);
    NameEntry* const name = elements.names().find(at, length);
    if (!name || !elements.has_room()) return nullptr;
    at += length;

    size_t count = 0;
    bool needs_completion = Elements::needs_completion(*name);
    const uint16_t* next_mark = mark + 1;
    if (*at != '>') {
      at = attributes(*name, at, count, needs_completion);
      if (!at) return nullptr;
      at += *at == '/';
      if (*at != '>' || static_cast<size_t>(at - tag) > parser_.options().max_token_bytes ||
          count > parser_.options().max_attributes) {
        return nullptr;
      }
      for (const char* marked; (marked = parser_.input().window() + *next_mark) < at; ++next_mark) {
        if (*marked != '>' && (*marked == '<' || !simple_reference(marked).length)) return nullptr;
      }
    }
    mark = next_mark;
    elements.set_tag(*name, tag, count);
    if (needs_completion) elements.complete_tag();
    return at + 1;
  }

  // (S [41] Attribute)* S?, with no blank around '='. Returns their end, or null.
  [[gnu::always_inline]] const char* attributes(NameEntry& element, const char* at, size_t& count,
                                                bool& needs_completion) {
    Elements& elements = parser_.elements();
    const Input& input = parser_.input();
    Attribute* slot = elements.attribute_slots();
    const Attribute* const last_slot = slot + Elements::kUsualAttributes;
    const uint64_t tag_number = elements.begin_tag();
    NameEntry** guess = &element.first_attribute;
    while (is_blank(*at)) {
      NameEntry* name = *guess;
      size_t length = name->qualified.size();
      if (!starts_with(++at, *name) || at[length] != '=') [[unlikely]] {
        while (is_blank(*at)) ++at;
        length = distance_to_next(input.index().name_ends, at);
        if (length == 0) break;
        name = elements.names().find(at, length);
        if (!name || at[length] != '=') return nullptr;
        *guess = name;
      }
      guess = &name->next_attribute;
      if (name->last_tag == tag_number || slot == last_slot) [[unlikely]] {
        return nullptr;
      }
      name->last_tag = tag_number;
      needs_completion |= name->involves_namespaces;

      const char* const value = at + length + 2;
      const char* closer = value + distance_to_next(input.index().quotes, value);
      if (value[-1] != '"' || *closer != '"') [[unlikely]] {
        closer = closing_quote(value[-1], closer);
        if (!closer) return nullptr;
      }
      *slot++ = {name, at, {value, static_cast<size_t>(closer - value)}, false, false};
      at = closer + 1;
    }
    count = slot - elements.attribute_slots();
    return at;
  }

  // The first one from `at` on, or null.
  [[gnu::always_inline]] const char* closing_quote(char quote, const char* at) const {
    if (quote != '"' && quote != '\'') return nullptr;
    while (*at != quote) {
      if (at >= parser_.input().end()) return nullptr;
      ++at;
      at += distance_to_next(parser_.input().index().quotes, at);
    }
    return at;
  }

  // To the next byte whose bit is set, but at most 56.
  [[gnu::always_inline]] size_t distance_to_next(const uint64_t* bitmap, const char* at) const {
    const size_t position = at - parser_.input().window();
    const uint64_t bits = load_word(reinterpret_cast<const char*>(bitmap) + position / 8);
    return static_cast<unsigned>(std::countr_zero(bits >> position % 8 | uint64_t{1} << 56));
  }

  // Returns false if the token needs more input.
  [[gnu::noinline]] bool deliver(const Token& token) {
    const Input& input = parser_.input();
    switch (token.kind) {
      case Token::kUnfinished:
        return false;
      case Token::kNothing:
        break;
      case Token::kStartTag:
      case Token::kEmptyTag:
        open_element();
        if (token.kind == Token::kStartTag || is_stopped_) break;
        [[fallthrough]];
      case Token::kEndTag:
        close_element();
        break;
      case Token::kText:
        in_text_ = true;
        if (handler_.wants_text()) handler_.text(token.text, input.offset(token.at));
        break;
      case Token::kComment:
        count_markup();
        handler_.comment(token.text, input.offset(token.at));
        break;
      case Token::kInstruction:
        count_markup();
        handler_.instruction(token.target, token.text, input.offset(token.at));
        break;
    }
    return true;
  }

  [[gnu::always_inline]] void open_element() {
    count_markup();
    handler_.start_element(parser_.elements().open());
  }

  [[gnu::always_inline]] void close_element() {
    count_markup();
    handler_.end_element(static_cast<const Name&>(parser_.elements().innermost()));
    parser_.elements().close();
  }

  void count_markup() { tokens_ += 1 + std::exchange(in_text_, false); }

  Handler& handler_;
  uint64_t bytes_ = 0, tokens_ = 0;
  bool in_text_ = false;  // the text node is counted when it ends
  bool is_stopped_ = false;
  Parser parser_;
  TextReader text_;
};

}  // namespace spex
