#include "results/markup.hpp"

#include <unordered_set>

#include "results/blocks.hpp"

namespace spex {

namespace {

// `is_special` must work on one byte and on a block. It may name more bytes than `escape` changes.
template <class Test, class Escape>
void append_escaped(Buffer& out, std::string_view text, Test is_special, Escape escape) {
  const size_t size = text.size();
  if (size < kBlockSize) {
    if (!any_set(is_special(load_short_block(text.data(), size)))) return out.append(text);
    for (const char c : text) is_special(c) ? escape(c) : out.append(c);
    return;
  }
  size_t copied = 0;
  for (size_t at = 0; at < size; at += kBlockSize) {
    const size_t start = std::min(at, size - kBlockSize);  // The last block overlaps.
    const auto specials = is_special(load_block(&text[start]));
    if (!any_set(specials)) continue;
    for (uint32_t bits = bits_of(specials) >> (at - start); bits; bits &= bits - 1) {
      const size_t place = at + std::countr_zero(bits);
      out.append(text.substr(copied, place - copied));
      escape(text[place]);
      copied = place + 1;
    }
  }
  out.append(text.substr(copied));
}

void append_reference(Buffer& out, char c) {
  switch (c) {
    case '&':
      return out.append("&amp;");
    case '<':
      return out.append("&lt;");
    case '>':
      return out.append("&gt;");
    case '"':
      return out.append("&quot;");
    default:
      if (uint8_t(c) >= ' ') return out.append(c);
      out.append("&#");
      if (c >= 10) out.append(char('0' + c / 10));
      out.append(char('0' + c % 10));
      out.append(';');
  }
}

void append_quoted(Buffer& out, std::string_view value) {
  out.append("=\"");
  append_escaped(
      out, value, [](auto c) { return ((c | 2) == '>') | ((c | 4) == '&') | ((c & ~31) == 0); },
      [&](char c) { append_reference(out, c); });
  out.append('"');
}

void append_declaration(Buffer& out, const Binding& binding) {
  out.append(' ');
  append_leaf(out, kNamespace, binding.prefix, binding.uri);
}

// The bindings that no later one hides, without the last `left_out`.
std::vector<const Binding*> in_effect(std::vector<const Binding*> all, size_t left_out) {
  std::unordered_set<std::string_view> seen;
  for (size_t index = all.size(); index-- > 0;) {
    const Binding& binding = *all[index];
    const auto is_same = [&](const Binding* later) {
      return later && later->prefix == binding.prefix;
    };
    const bool is_hidden = all.size() > 16
                               ? !seen.insert(binding.prefix).second
                               : std::any_of(all.begin() + index + 1, all.end(), is_same);
    if (is_hidden) all[index] = nullptr;
  }
  all.resize(all.size() - left_out);
  std::erase_if(
      all, [](const Binding* each) { return !each || each->uri.empty() || each->prefix == "xml"; });
  return all;
}

}  // namespace

void append_escaped_text(Buffer& out, std::string_view text) {
  append_escaped(
      out, text,
      [](auto c) {
        return ((c | 2) == '>') | (c == '&') | (((c & ~31) == 0) & (c != '\n') & (c != '\t'));
      },
      [&](char c) { append_reference(out, c); });
}

void append_escaped_json(Buffer& out, std::string_view text) {
  const auto escape = [&](char c) {
    static constexpr std::string_view kPlain = "\"\\\n\r\t\b\f", kEscaped = "\"\\nrtbf";
    out.append('\\');
    if (const size_t found = kPlain.find(c); found != kPlain.npos) {
      return out.append(kEscaped[found]);
    }
    out.append(c < 16 ? "u000" : "u001");
    out.append("0123456789abcdef"[c % 16]);
  };
  append_escaped(
      out, text, [](auto c) { return (c == '"') | (c == '\\') | ((c & ~31) == 0); }, escape);
}

void append_leaf(Buffer& out, NodeKind kind, std::string_view name, std::string_view value) {
  if (kind == kAttribute || kind == kNamespace) {
    if (kind == kNamespace) out.append(name.empty() ? "xmlns" : "xmlns:");
    out.append(name);
    return append_quoted(out, value);
  }
  out.append(kind == kComment ? "<!--" : "<?");
  out.append(name);
  if (kind == kInstruction && !value.empty()) out.append(' ');
  out.append(value);
  out.append(kind == kComment ? "-->" : "?>");
}

void append_start_tag(Buffer& out, StartTag& tag) {
  out.append('<');
  out.append(tag.name().qualified);
  for (const Binding* binding : tag.own_bindings()) append_declaration(out, *binding);
  for (size_t index = 0; index < tag.attribute_count(); ++index) {
    out.append(' ');
    out.append(tag.attribute_name(index).qualified);
    append_quoted(out, tag.attribute_value(index));
  }
}

void append_inherited_declarations(Buffer& out, const StartTag& tag) {
  for (const Binding* binding : in_effect(tag.bindings(), tag.own_binding_count())) {
    append_declaration(out, *binding);
  }
}

std::vector<const Binding*> bindings_in_scope(const StartTag& tag) {
  return in_effect(tag.bindings(), 0);
}

void TextExtractor::feed(std::string_view xml, Buffer& out) {
  for (size_t at = 0; at < xml.size(); ++at) {
    if (state_ == kText) {
      const size_t start = at;
      const auto is_special = [](auto c) { return (c == '<') | (c == '&'); };
      while (at + kBlockSize <= xml.size() && !any_set(is_special(load_block(&xml[at])))) {
        at += kBlockSize;
      }
      while (at < xml.size() && !is_special(xml[at])) ++at;
      out.append(xml.substr(start, at - start));
      if (at < xml.size()) state_ = xml[at] == '<' ? kMarkupStart : kReference;
      length_ = 0;
    } else if (state_ == kTag) {
      while (at < xml.size() && xml[at] != '>') ++at;
      if (at < xml.size()) state_ = kText;
    } else if (state_ == kMarkupStart) {
      state_ = xml[at] == '!' ? kComment : xml[at] == '?' ? kInstruction : kTag;
    } else if (state_ == kReference) {
      if (length_++ == 0) {
        recent_[0] = xml[at];
        recent_[1] = 0;
      } else if (xml[at] >= '0' && xml[at] <= '9') {
        recent_[1] = 10 * recent_[1] + (xml[at] - '0');
      }
      if (xml[at] != ';') continue;
      const char first = recent_[0];
      out.append(first == 'a' ? '&' : first == 'l' ? '<' : first == 'g' ? '>' : recent_[1]);
      state_ = kText;
    } else {
      // The dashes that open a comment do not close it.
      const bool is_at_end = state_ == kComment
                                 ? length_ >= 4 && recent_[0] == '-' && recent_[1] == '-'
                                 : length_ >= 1 && recent_[1] == '?';
      if (is_at_end && xml[at] == '>') state_ = kText;
      recent_[0] = std::exchange(recent_[1], xml[at]);
      ++length_;
    }
  }
}

}  // namespace spex
