#include "splits/splicer.hpp"

#include "splits/spans.hpp"

namespace spex {

namespace {

constexpr size_t kLongestIndent = 1000;  // The walk has a limit of its own, above this one.

bool is_indent(char byte) { return byte == ' ' || byte == '\t'; }
bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

}  // namespace

size_t Splicer::element_end(size_t start, size_t stop) const {
  if (start >= data_.size() || data_[start] != '<') return kNone;
  return spex::element_end(data_.substr(0, stop), start);
}

size_t Splicer::attribute_end(size_t name) const {
  const size_t quote = data_.find_first_of("\"'", name);
  const size_t last = quote == kNone ? kNone : data_.find(data_[quote], quote + 1);
  return last == kNone ? kNone : last + 1;
}

size_t Splicer::tag_end(size_t name) const {
  const size_t last = last_byte_of_start_tag(data_, name);
  return last == kNone ? kNone : last + 1;
}

size_t Splicer::next_child() const {
  const size_t at = data_.find_first_of("<&", cursor_);
  if (at == kNone || at + 1 == data_.size() || data_[at] == '&') return kNone;
  return std::string_view("/!?").find(data_[at + 1]) == kNone ? at : kNone;
}

bool Splicer::remove_element(size_t start, size_t end, size_t next_mark) {
  size_t indent = start, rest = end;
  while (indent > cursor_ && is_indent(data_[indent - 1])) --indent;
  while (rest < data_.size() && is_indent(data_[rest])) ++rest;
  if (rest + 2 >= data_.size() || start - indent + rest - end > kLongestIndent) return false;
  const bool starts_line = indent > cursor_ ? is_line_end(data_[indent - 1]) : is_line_start_;
  const bool is_alone = starts_line && is_line_end(data_[rest]);
  if (is_alone) {
    start = indent;
    end = rest + (data_.substr(rest, 2) == "\r\n" ? 2 : 1);
    if (next_mark < end) return false;
  }
  // What precedes the gap could join what follows it.
  const char before = start > cursor_ ? data_[start - 1] : kept_.empty() ? last_ : kept_.back();
  if (before == ']' || before == '\r') return false;
  keep(start);
  cursor_ = end;
  is_line_start_ = is_alone;
  return true;
}

void Splicer::remove_attribute(size_t name) {
  size_t start = name;
  while (start > cursor_ && (is_indent(data_[start - 1]) || is_line_end(data_[start - 1]))) --start;
  keep(start);
  cursor_ = attribute_end(name);
}

bool Splicer::set_element(size_t start, size_t end, std::string_view value) {
  const size_t content = tag_end(start);
  if (content == end) return false;
  keep(content);
  add_escaped(value, 0);
  cursor_ = data_.rfind('<', end - 1);
  keep(end);
  return true;
}

void Splicer::set_attribute(size_t name, std::string_view value) {
  const size_t quote = data_.find_first_of("\"'", name);
  keep(quote + 1);
  add_escaped(value, data_[quote]);
  cursor_ = attribute_end(name) - 1;
}

size_t Splicer::name_end(size_t name) const { return data_.find_first_of(" \t\r\n/>=", name); }

bool Splicer::may_have_attribute(size_t at, size_t content, std::string_view name) const {
  const std::string_view upto = data_.substr(0, content);
  const size_t start = data_.rfind('<', at);
  if (start == kNone) return true;
  for (at = start + 1; (at = upto.find(name, at)) != kNone; ++at) {
    const bool starts_name = is_indent(data_[at - 1]) || is_line_end(data_[at - 1]);
    if (starts_name && name_end(at) == at + name.size()) return true;
  }
  return false;
}

void Splicer::rename_element(size_t start, size_t end, std::string_view name) {
  insert(start + 1, name);
  cursor_ = name_end(cursor_);
  if (data_[end - 2] != '/') {
    insert(data_.rfind('<', end - 1) + 2, name);
    cursor_ = name_end(cursor_);
  }
}

void Splicer::rename_attribute(size_t old_name, std::string_view name) {
  insert(old_name, name);
  cursor_ = name_end(old_name);
}

void Splicer::add_attribute(size_t start, size_t content, std::string_view name,
                            std::string_view value) {
  const size_t last_quote = data_.substr(start, content - start).find_last_of("\"'");
  const char quote = last_quote == kNone ? '"' : data_[start + last_quote];
  insert(last_quote == kNone ? name_end(start) : start + last_quote + 1, " ");
  kept_.append(name).append({'=', quote});
  add_escaped(value, quote);
  kept_ += quote;
}

void Splicer::append(size_t start, size_t end, std::string_view xml) {
  if (data_[end - 2] != '/') return insert(data_.rfind('<', end - 1), xml);
  insert(end - 2, ">");
  kept_.append(xml).append("</").append(data_.substr(start + 1, name_end(start) - start - 1));
  cursor_ = end - 1;
}

void Splicer::insert(size_t at, std::string_view text) {
  keep(at);
  kept_ += text;
}

void Splicer::add_escaped(std::string_view value, char quote) {
  for (const char byte : value) {
    if (byte == '&' || byte == '<' || byte == '>') {
      kept_ += byte == '&' ? "&amp;" : byte == '<' ? "&lt;" : "&gt;";
    } else if (byte == quote) {
      kept_ += byte == '"' ? "&quot;" : "&apos;";
    } else if (byte == '\r' || (quote && (byte == '\n' || byte == '\t'))) {
      kept_ += byte == '\r' ? "&#13;" : byte == '\n' ? "&#10;" : "&#9;";
    } else {
      kept_ += byte;
    }
  }
}

void Splicer::keep(size_t end) {
  if (kept_.empty()) kept_.reserve(data_.size() - cursor_);
  kept_.append(data_.substr(cursor_, end - cursor_));
  cursor_ = end;
  is_line_start_ = false;
}

}  // namespace spex
