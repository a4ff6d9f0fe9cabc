// An element as JSON, in the shape that spex/output/dicts.py defines.
//
// Children of one name belong together wherever they stand, so the element is first linked into a
// tree over its own XML, and then written. Nothing recurses. Memory follows the size of one record.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "results/buffer.hpp"

namespace spex {

// The text as Python's `str.strip` leaves it.
std::string_view stripped(std::string_view text);

class JsonRecord {
 public:
  // `xml` is in our own spelling: one element, or with `is_document` all top-level nodes.
  void write(Buffer& out, std::string_view xml, bool is_document,
             std::span<const std::string> force_list);

 private:
  using Index = size_t;  // 0 is the document or the first piece, and so also stands for none

  // A group has the children of one name, and is known by the first of them.
  struct Element {
    std::string_view name, attributes;
    Index parent = 0, group = 0, next_in_group = 0;
    Index next_group = 0, last_in_group = 0;            // as the first of a group
    Index first_group = 0, last_group = 0, groups = 0;  // as a parent
    Index first_piece = 0, last_piece = 0;
  };
  struct Piece {
    std::string_view text;
    Index next = 0;
  };

  void link(std::string_view xml);
  Index add_element(Index parent, std::string_view name, std::string_view attributes);
  Index group_for(Index parent, std::string_view name);
  void add_piece(Element& element, std::string_view text);

  void write_tree(Buffer& out, Index top);
  void begin_group(Buffer& out, const Element& first);
  void write_attributes(Buffer& out, std::string_view attributes);
  void end_object(Buffer& out, const Element& element);
  // An element's text without the space around it. It lasts until the next call.
  std::string_view text_of(const Element& element);
  bool is_list(const Element& first) const { return first.next_in_group || is_forced(first.name); }
  bool is_forced(std::string_view name) const;

  std::vector<Element> elements_;
  std::vector<Piece> pieces_;
  std::map<std::pair<Index, std::string_view>, Index> later_groups_;  // of parents that have many
  std::span<const std::string> force_list_;
  Buffer scratch_;
};

void append_json_string(Buffer& out, std::string_view text);

}  // namespace spex
