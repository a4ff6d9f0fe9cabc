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
#include "scan/tag_reader.hpp"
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
    while (!chunk.empty() && !is_stopped_) {
      const std::string_view slice = first_slice(chunk);
      scan(slice, false);
      chunk.remove_prefix(slice.size());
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

  // Whether all input is used up, and did not end in an element's text.
  bool is_after_markup() const { return !is_stopped_ && !in_text_ && parser_.is_between_tokens(); }
  // Only the offset, the line and the column are set.
  ScanError place() const { return parser_.place(); }
  // Between two feeds: the place is this one from now on, after so much expansion.
  void resume(uint64_t offset, uint64_t line, uint64_t column, uint64_t expanded) {
    if (!is_stopped_) parser_.resume(offset, line, column, expanded);
  }

  const Input& input() const { return parser_.input(); }
  const References& references() { return parser_.references(); }
  uint64_t bytes() const { return bytes_; }
  const NameTable& names() { return parser_.elements().names(); }
  // A text node counts once, in however many pieces it comes.
  uint64_t tokens() const { return tokens_ + in_text_; }

 private:
  // It ends before a tag if one is near, because a tag that is cut takes the slow path.
  static std::string_view first_slice(std::string_view chunk) {
    if (chunk.size() <= kSliceBytes) return chunk;
    for (size_t at = kSliceBytes - 8; at > kSliceBytes - 1024; at -= 8) {
      const uint64_t tags = bytes_equal(load_word(&chunk[at]), '<');
      if (tags) return chunk.substr(0, at + first_byte(tags));
    }
    return chunk.substr(0, kSliceBytes);
  }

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
    Elements& elements = parser_.elements();
    const char* const window = input.window();
    const TagReader tags(input, elements, parser_.options());
    const char* at = parser_.position();
    while (window + *mark < at) ++mark;
    // A text node is counted when it ends: at a tag that does not lie here.
    const char* after_markup = in_text_ ? nullptr : at;
    bool wants_text = handler_.wants_text();
    for (uint64_t ignored = ignored_leaves(false);;) {
      const char* tag = window + *mark;
      if (*tag != '<' || (wants_text && tag != at)) {
        tag = read_text(at, mark, wants_text);
        if (*tag != '<' || is_stopped_) {
          at = tag;
          break;
        }
        wants_text = handler_.wants_text();
      }

      at = tag;
      if (tag[1] == '/') {
        const char* const end = tags.end_tag(tag, elements.innermost());
        if (!end) [[unlikely]] {
          break;
        }
        tokens_ += 1 + (tag != after_markup);
        after_markup = at = end;
        ++mark;
        close_element(at);
      } else {
        // Most elements are leaves, and most of those are of no interest.
        NameEntry* const name = tags.name_in(tag);
        if (name && name->memo_bit & ignored) {
          const char* const content = tag + name->qualified.size() + 2;
          const char* const closer = window + mark[1];
          if (content[-1] == '>' && name->end_tag.starts(closer) &&
              !Elements::needs_completion(*name)) [[likely]] {
            tokens_ += 2 + (tag != after_markup) + (closer != content);
            after_markup = at = closer + name->qualified.size() + 3;
            mark += 2;
            continue;
          }
        }
        const TagReader::Start start = name ? tags.start_tag(tag, *name, mark) : TagReader::Start();
        if (!start.end) [[unlikely]] {
          break;
        }
        const bool is_empty = start.end[-2] == '/';
        const char* const closer = is_empty ? start.end : window + *start.next_mark;
        const char* const leaf_end = is_empty ? closer : tags.end_tag(closer, *name);
        if (leaf_end && !start.needs_completion && is_ignored(*name, start.attribute_count)) {
          tokens_ += 2 + (tag != after_markup) + (closer != start.end);
          after_markup = at = leaf_end;
          mark = start.next_mark + !is_empty;
          continue;
        }
        in_text_ = tag != after_markup;
        const std::string_view text = leaf_end ? verbatim(start.end, closer) : std::string_view();
        elements.set_tag(*name, tag, start.attribute_count, text);
        if (start.needs_completion) elements.complete_tag();
        tokens_ += 1 + std::exchange(in_text_, false);
        after_markup = at = start.end;
        mark = start.next_mark;
        open_element(at);
        if (text.data() && !is_stopped_) {
          if (!text.empty() && handler_.wants_text()) handler_.text(text, input.offset(at));
          at = closer;
          if (is_stopped_) break;
          tokens_ += 1 + (closer != after_markup);
          after_markup = at = leaf_end;
          mark += !is_empty;
          close_element(at);
        }
      }
      if (is_stopped_ || elements.is_outside()) break;
      wants_text = handler_.wants_text();
      ignored = ignored_leaves(false);
    }
    in_text_ = at != after_markup;
    parser_.move_to(at);
    return mark;
  }

  // Returns where it ends, and moves `mark` there.
  [[gnu::always_inline]] const char* read_text(const char* at, const uint16_t*& mark,
                                               bool is_wanted) {
    const Input& input = parser_.input();
    const char* end = input.window() + *mark;
    std::string_view piece(at, end - at);
    if (*end != '<' || input.index().has_carriage_return) {
      const auto run = is_wanted ? text_.decode(at, mark) : text_.check(at, mark);
      end = run.end;
      mark = run.mark;
      piece = text_.decoded();
    }
    if (is_wanted && end != at) handler_.text(piece, input.offset(at));
    return end;
  }

  // A text without references, or null if its line ends must be changed.
  std::string_view verbatim(const char* begin, const char* end) const {
    const std::string_view text(begin, end - begin);
    const bool changes =
        parser_.input().index().has_carriage_return && text.find('\r') != text.npos;
    return changes ? std::string_view() : text;
  }

  static constexpr bool kIgnoresLeaves = requires { &Handler::ignores_leaf; };

  [[gnu::always_inline]] bool is_ignored(const NameEntry& leaf, bool has_attributes) {
    if constexpr (kIgnoresLeaves) {
      if (leaf.memo_bit) return leaf.memo_bit & handler_.ignored_leaves(has_attributes);
      return handler_.ignores_leaf(leaf, parser_.elements().binding_of(leaf));
    }
    return false;
  }

  [[gnu::always_inline]] uint64_t ignored_leaves(bool with_attributes) const {
    if constexpr (kIgnoresLeaves) return handler_.ignored_leaves(with_attributes);
    return 0;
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
        count_markup();
        open_element(parser_.position());
        if (token.kind == Token::kStartTag || is_stopped_) break;
        [[fallthrough]];
      case Token::kEndTag:
        count_markup();
        close_element(parser_.position());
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

  // Both take the end of the tag, which is the place of an error that the handler finds.
  [[gnu::always_inline]] void open_element(const char* end) {
    parser_.move_to(end);
    handler_.start_element(parser_.elements().open());
  }

  [[gnu::always_inline]] void close_element(const char* end) {
    parser_.move_to(end);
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
