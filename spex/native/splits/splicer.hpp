// A shortcut for the walk of spex/editing/editor.py, which defines the result: it changes
// one node after another in checked UTF-8, and declines any whose case is not plain.
#pragma once

#include <string>
#include <string_view>

namespace spex {

class Splicer {
 public:
  static constexpr size_t kNone = std::string_view::npos;

  // `is_line_start`: the last removal has taken its line along, up to the cursor.
  // `last` is the byte that was written before.
  Splicer(std::string_view data, size_t cursor, bool is_line_start, char last)
      : data_(data), cursor_(cursor), is_line_start_(is_line_start), last_(last) {}

  // Each of these four is kNone if its node does not end in the data, or before `stop`.
  size_t element_end(size_t start, size_t stop = kNone) const;
  size_t attribute_end(size_t name) const;
  // The end of the start tag that has an attribute at `name`.
  size_t tag_end(size_t name) const;
  // The start tag that follows the cursor, after text without references.
  size_t next_child() const;

  // Returns false if it declines. `next_mark` is the first mark after the element.
  bool remove_element(size_t start, size_t end, size_t next_mark);
  void remove_attribute(size_t name);
  // Returns false for an empty-element tag, which it leaves alone.
  bool set_element(size_t start, size_t end, std::string_view value);
  void set_attribute(size_t name, std::string_view value);
  void rename_element(size_t start, size_t end, std::string_view name);
  void rename_attribute(size_t old_name, std::string_view name);
  // The tag must lack the attribute. `content` is where the tag ends.
  void add_attribute(size_t start, size_t content, std::string_view name, std::string_view value);
  void append(size_t start, size_t end, std::string_view xml);
  void insert(size_t at, std::string_view text);
  void keep(size_t end);
  // Whether the tag around `at` may have an attribute of this name.
  bool may_have_attribute(size_t at, size_t content, std::string_view name) const;

  const std::string& kept() const { return kept_; }
  size_t cursor() const { return cursor_; }
  bool is_line_start() const { return is_line_start_; }

 private:
  size_t name_end(size_t name) const;
  // `quote` is 0 for a text.
  void add_escaped(std::string_view value, char quote);

  const std::string_view data_;
  size_t cursor_;
  bool is_line_start_;
  const char last_;
  std::string kept_;
};

}  // namespace spex
