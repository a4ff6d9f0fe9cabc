#include "results/json_record.hpp"

#include <bit>

#include "results/blocks.hpp"
#include "results/markup.hpp"

namespace spex {

namespace {

constexpr size_t kGroupsSearchedInTurn = 32;

// The first place from `at` on whose byte passes the test, or the size.
template <class Test>
size_t find_first(std::string_view text, size_t at, Test is_wanted) {
  for (; at + kBlockSize <= text.size(); at += kBlockSize) {
    const auto found = is_wanted(load_block(&text[at]));
    uint64_t halves[2];
    std::memcpy(halves, &found, kBlockSize);
    if (halves[0]) return at + std::countr_zero(halves[0]) / 8;
    if (halves[1]) return at + 8 + std::countr_zero(halves[1]) / 8;
  }
  while (at < text.size() && !is_wanted(text[at])) ++at;
  return at;
}

// The space that Python's `str.strip` takes away.
bool is_space(std::string_view character) {
  const auto byte = [&](size_t index) { return uint8_t(character[index]); };
  if (character.size() == 1)
    return (byte(0) >= '\t' && byte(0) <= '\r') || (byte(0) >= 0x1C && byte(0) <= ' ');
  if (character.size() == 2) return byte(0) == 0xC2 && (byte(1) == 0x85 || byte(1) == 0xA0);
  if (character.size() != 3) return false;
  const unsigned code = (byte(0) & 15) << 12 | (byte(1) & 63) << 6 | (byte(2) & 63);
  return code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 || code == 0x2029 ||
         code == 0x202F || code == 0x205F || code == 0x3000;
}

}  // namespace

std::string_view stripped(std::string_view text) {
  while (!text.empty()) {
    const size_t size = std::max(std::countl_one(uint8_t(text[0])), 1);
    if (!is_space(text.substr(0, size))) break;
    text.remove_prefix(size);
  }
  while (!text.empty()) {
    size_t start = text.size() - 1;
    while ((text[start] & 0xC0) == 0x80) --start;
    if (!is_space(text.substr(start))) break;
    text = text.substr(0, start);
  }
  return text;
}

namespace {

// The character of a reference that `append_reference` of markup.cpp has written.
char referred_to(std::string_view reference) {
  switch (reference[1]) {
    case 'a':
      return '&';
    case 'l':
      return '<';
    case 'g':
      return '>';
    case 'q':
      return '"';
    default:
      if (reference[3] == ';') return reference[2] - '0';
      return 10 * (reference[2] - '0') + (reference[3] - '0');
  }
}

void append_unescaped(Buffer& out, std::string_view text) {
  for (size_t at; (at = text.find('&')) != text.npos;) {
    out.append(text.substr(0, at));
    out.append(referred_to(text.substr(at)));
    text.remove_prefix(text.find(';', at) + 1);
  }
  out.append(text);
}

// Whether the text is spelled alike in XML and in JSON.
bool is_plain(std::string_view text) {
  const auto is_special = [](Block block) {
    return any_set(((block | 4) == '&') | (block == '\\') | ((block & ~31) == 0));  // also '"'
  };
  if (text.size() < kBlockSize) return !is_special(load_short_block(text.data(), text.size()));
  for (size_t at = 0; at + kBlockSize < text.size(); at += kBlockSize) {
    if (is_special(load_block(&text[at]))) return false;
  }
  return !is_special(load_block(&text[text.size() - kBlockSize]));
}

// `text` needs no escaping.
void append_quoted(Buffer& out, std::string_view text) {
  out.append('"');
  out.append(text);
  out.append('"');
}

bool is_visible_ascii(char c) { return int8_t(c) > ' '; }

}  // namespace

void append_json_string(Buffer& out, std::string_view text) {
  out.append('"');
  append_escaped_json(out, text);
  out.append('"');
}

void JsonRecord::write(Buffer& out, std::string_view xml, bool is_document,
                       std::span<const std::string> force_list) {
  force_list_ = force_list;
  link(xml);
  write_tree(out, is_document ? 0 : 1);
}

[[gnu::flatten]] void JsonRecord::link(std::string_view xml) {
  elements_.assign(1, {});
  pieces_.assign(1, {});
  later_groups_.clear();
  Index open = 0;
  for (size_t at = 0; at < xml.size();) {
    if (xml[at] != '<') {
      if (!elements_[open].first_piece) {  // Most texts only indent a child.
        at = find_first(xml, at, [](auto c) { return (c != ' ') & (c != '\n'); });
        if (at == xml.size() || xml[at] == '<') continue;
      }
      const size_t end = find_first(xml, at, [](auto c) { return c == '<'; });
      add_piece(elements_[open], xml.substr(at, end - at));
      at = end;
    } else if (xml[at + 1] == '/') {
      at += elements_[open].name.size() + 3;
      open = elements_[open].parent;
    } else if (xml[at + 1] == '!') {
      at = xml.find("-->", at + 4) + 3;
    } else if (xml[at + 1] == '?') {
      at = xml.find("?>", at + 2) + 2;
    } else {
      const size_t name_end =
          find_first(xml, at, [](auto c) { return (c == ' ') | (c == '/') | (c == '>'); });
      const size_t end = xml[name_end] == '>'
                             ? name_end
                             : find_first(xml, name_end, [](auto c) { return c == '>'; });
      const bool is_empty = xml[end - 1] == '/';
      const Index added = add_element(open, xml.substr(at + 1, name_end - at - 1),
                                      xml.substr(name_end, end - is_empty - name_end));
      if (!is_empty) open = added;
      at = end + 1;
    }
  }
}

JsonRecord::Index JsonRecord::add_element(Index parent, std::string_view name,
                                          std::string_view attributes) {
  const Index added = elements_.size(), group = group_for(parent, name);
  elements_.push_back({.name = name, .attributes = attributes, .parent = parent, .group = group});
  Element &outer = elements_[parent], &first = elements_[group];
  if (group == added) {
    (outer.groups++ ? elements_[outer.last_group].next_group : outer.first_group) = added;
    outer.last_group = added;
  } else {
    elements_[first.last_in_group].next_in_group = added;
  }
  first.last_in_group = added;
  return added;
}

// The group of the parent's children of this name. A new one is the element about to be added.
JsonRecord::Index JsonRecord::group_for(Index parent, std::string_view name) {
  Index group = elements_[parent].first_group;
  for (size_t searched = 0; group && searched < kGroupsSearchedInTurn; ++searched) {
    if (elements_[group].name == name) return group;
    group = elements_[group].next_group;
  }
  if (elements_[parent].groups < kGroupsSearchedInTurn) return elements_.size();
  return later_groups_.try_emplace({parent, name}, elements_.size()).first->second;
}

void JsonRecord::add_piece(Element& element, std::string_view text) {
  (element.first_piece ? pieces_[element.last_piece].next : element.first_piece) = pieces_.size();
  element.last_piece = pieces_.size();
  pieces_.push_back({text});
}

[[gnu::flatten]] void JsonRecord::write_tree(Buffer& out, Index top) {
  for (Index at = top;;) {
    const Element& element = elements_[at];
    if (element.attributes.empty() && !element.groups) {
      const Piece& first = pieces_[element.first_piece];
      if (element.first_piece && !first.next && is_visible_ascii(first.text[0]) &&
          is_visible_ascii(first.text.back()) && is_plain(first.text)) {
        append_quoted(out, first.text);
      } else {
        const std::string_view text = text_of(element);
        text.empty() ? out.append("null") : append_json_string(out, text);
      }
    } else {
      out.append('{');
      write_attributes(out, element.attributes);
      if (element.groups) {
        if (!element.attributes.empty()) out.append(", ");
        begin_group(out, elements_[at = element.first_group]);
        continue;
      }
      end_object(out, element);
    }
    // The value of `at` is written. This ends each parent that has no further child.
    for (;; end_object(out, elements_[at = elements_[at].parent])) {
      if (at == top) return;
      if (const Index next = elements_[at].next_in_group) {
        out.append(", ");
        at = next;
        break;
      }
      const Element& first = elements_[elements_[at].group];
      if (is_list(first)) out.append(']');
      if (first.next_group) {
        out.append(", ");
        begin_group(out, elements_[at = first.next_group]);
        break;
      }
    }
  }
}

void JsonRecord::begin_group(Buffer& out, const Element& first) {
  append_quoted(out, first.name);
  out.append(": ");
  if (is_list(first)) out.append('[');
}

void JsonRecord::write_attributes(Buffer& out, std::string_view attributes) {
  for (size_t at = 0; at < attributes.size();) {
    const size_t equals = find_first(attributes, at, [](auto c) { return c == '='; });
    const size_t end = find_first(attributes, equals + 2, [](auto c) { return c == '"'; });
    if (at) out.append(", ");
    out.append("\"@");
    out.append(attributes.substr(at + 1, equals - at - 1));
    out.append("\": ");
    const std::string_view value = attributes.substr(equals + 2, end - equals - 2);
    if (is_plain(value)) {
      append_quoted(out, value);
    } else {
      scratch_.truncate(0);
      append_unescaped(scratch_, value);
      append_json_string(out, scratch_.view());
    }
    at = end + 1;
  }
}

void JsonRecord::end_object(Buffer& out, const Element& element) {
  if (const std::string_view text = text_of(element); !text.empty()) {
    const bool is_in_list = is_forced("#text");
    out.append(is_in_list ? ", \"#text\": [" : ", \"#text\": ");
    append_json_string(out, text);
    if (is_in_list) out.append(']');
  }
  out.append('}');
}

std::string_view JsonRecord::text_of(const Element& element) {
  if (!element.first_piece) return {};
  const Piece& first = pieces_[element.first_piece];
  if (!first.next && first.text.find('&') == first.text.npos) return stripped(first.text);
  scratch_.truncate(0);
  for (Index piece = element.first_piece; piece; piece = pieces_[piece].next) {
    append_unescaped(scratch_, pieces_[piece].text);
  }
  return stripped(scratch_.view());
}

bool JsonRecord::is_forced(std::string_view name) const {
  return std::find(force_list_.begin(), force_list_.end(), name) != force_list_.end();
}

}  // namespace spex
