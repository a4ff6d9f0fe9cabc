// The fast path for tags. It refuses any that is unusual, unfinished or wrong, and changes nothing
// that the parser would notice when it reads that tag again.
#pragma once

#include "scan/elements.hpp"
#include "scan/tape.hpp"

namespace spex {

// A reader serves for one window.
class TagReader {
 public:
  struct Start {
    const char* end = nullptr;  // null if the tag is refused
    const uint16_t* next_mark = nullptr;
    TapeAttribute* attributes_end = nullptr;
    bool needs_completion = false;
  };

  TagReader(const Input& input, Elements& elements, const ScanOptions& options, uint8_t& hidden)
      : input_(input),
        window_(input.window()),
        elements_(elements),
        options_(options),
        hidden_(hidden) {}

  // [42] ETag. Returns its end, or null.
  [[gnu::always_inline]] const char* end_tag(const char* tag, const NameEntry& name) const {
    const size_t length = name.qualified.size();
    const bool fits =
        name.end_tag.starts(tag) ||
        (tag[1] == '/' && tag[0] == '<' && static_cast<ptrdiff_t>(length) < input_.end() - tag &&
         tag[2 + length] == '>' && starts_with(tag + 2, name));
    return fits ? tag + length + 3 : nullptr;
  }

  // The name in a start tag, or null if it is new. A wrong `guess` is corrected.
  [[gnu::always_inline]] NameEntry* name_in(const char* tag, NameEntry*& guess) const {
    if (guess->start_tag.starts(tag) && !is_name_byte(tag[1 + guess->qualified.size()]))
        [[likely]] {
      return guess;
    }
    const size_t length = distance_to_next(input_.index().name_ends, tag + 1);
    NameEntry* const name = elements_.names().find(tag + 1, length);
    if (name) guess = name;
    return name;
  }

  // [40] STag, [44] EmptyElemTag. `mark` is that of the tag. The attributes are written
  // beyond the pen, which stays where it is.
  [[gnu::always_inline]] Start start_tag(const char* tag, NameEntry& name, const uint16_t* mark,
                                         const Tape::Pen& pen) const {
    const char* at = tag + 1 + name.qualified.size();
    Start start{nullptr, mark + 1, pen.attribute, Elements::needs_completion(name)};
    if (*at != '>') {
      at = attributes(name, at, start, pen);
      if (!at) return {};
      at += *at == '/';
      if (*at != '>' || static_cast<size_t>(at - tag) > options_.max_token_bytes ||
          static_cast<size_t>(start.attributes_end - pen.attribute) > options_.max_attributes) {
        return {};
      }
      for (const char* marked; (marked = window_ + *start.next_mark) < at; ++start.next_mark) {
        if (is_predefined_reference(marked)) [[likely]] {
          continue;
        }
        if (*marked != '>' && (*marked == '<' || !check_reference(marked, hidden_))) return {};
      }
    }
    start.end = at + 1;
    return start;
  }

 private:
  // (S [41] Attribute)* S?, with no blank around '='. Returns their end, or null.
  [[gnu::always_inline]] const char* attributes(NameEntry& element, const char* at, Start& start,
                                                const Tape::Pen& pen) const {
    TapeAttribute* slot = pen.attribute;
    const uint64_t tag_number = elements_.begin_tag();
    NameEntry** guess = &element.first_attribute;
    const char* const window = window_;
    const uint64_t* const quotes = input_.index().quotes;
    const uint32_t window_position = pen.position(window);
    bool involves_namespaces = false;
    // Each attribute's place depends on the one before, so that chain is kept short: `last` is the
    // index of the byte before the blank.
    size_t last = at - 1 - window;
    while (is_blank(window[last + 1])) {
      NameEntry* name = *guess;
      if (!name->before_value.starts(window + last + 2)) [[unlikely]] {
        for (at = window + last + 2; is_blank(*at);) ++at;
        last = at - 2 - window;
        if (*at == '/' || *at == '>') {
          ++last;
          break;
        }
        if (!(name = attribute_name(at))) return nullptr;
        *guess = name;
      }
      guess = &name->next_attribute;
      if (name->last_tag == tag_number) [[unlikely]] {
        return nullptr;
      }
      name->last_tag = tag_number;
      involves_namespaces |= name->involves_namespaces;

      const size_t value = last + name->distance_to_value;
      const uint64_t later_quotes = bits_from(quotes, value);
      if (later_quotes) [[likely]] {
        last = value + static_cast<unsigned>(std::countr_zero(later_quotes));
      }
      if (!later_quotes || window[last] != window[value - 1]) [[unlikely]] {
        const char* const closer = closing_quote(window[value - 1], window + value);
        if (!closer) return nullptr;
        last = closer - window;
      }
      *slot++ = {name, uint32_t(window_position + value), static_cast<uint16_t>(last - value)};
    }
    start.needs_completion |= involves_namespaces;
    start.attributes_end = slot;
    return window + last + 1;
  }

  // The first `quote` from `at` on, or null.
  [[gnu::always_inline]] const char* closing_quote(char quote, const char* at) const {
    const uint64_t* const quotes = input_.index().quotes;
    const size_t position = at - window_;
    size_t block = position / kBlockBytes;
    for (uint64_t bits = quotes[block] & ~uint64_t{0} << position % kBlockBytes;;
         bits &= bits - 1) {
      while (!bits) bits = quotes[++block];
      at = window_ + block * kBlockBytes + std::countr_zero(bits);
      if (at >= input_.end()) return nullptr;
      if (*at == quote) return at;
    }
  }

  // A known name that is followed by '=' and a quote, or null.
  [[gnu::always_inline]] NameEntry* attribute_name(const char* at) const {
    const size_t quote = distance_to_next(input_.index().quotes, at);
    if (quote == 0 || at[quote - 1] != '=' || (at[quote] != '"' && at[quote] != '\''))
      return nullptr;
    NameEntry* const name = elements_.names().find(at, quote - 1);
    if (name && quote < Spelling::kMostBytes) name->before_value = spelling_of(at, quote + 1);
    return name;
  }

  // The distance from `at` to the next byte whose bit is set, but at most 56.
  [[gnu::always_inline]] size_t distance_to_next(const uint64_t* bitmap, const char* at) const {
    return static_cast<unsigned>(
        std::countr_zero(bits_from(bitmap, at - window_) | uint64_t{1} << 56));
  }
  // At least 57 bits of the bitmap, from `position` on.
  [[gnu::always_inline]] static uint64_t bits_from(const uint64_t* bitmap, size_t position) {
    return load_word(reinterpret_cast<const char*>(bitmap) + position / 8) >> position % 8;
  }

  const Input& input_;
  const char* const window_;
  Elements& elements_;
  const ScanOptions& options_;
  uint8_t& hidden_;
};

}  // namespace spex
