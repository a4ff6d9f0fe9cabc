// Summarises a stretch of a file without knowing what came before it: how many elements it closes,
// which it leaves open, and where it is shallowest. spex/cluster/summaries.py chains the summaries.
//
// It only tells tags from text, comments, CDATA, instructions and declarations. It checks nothing,
// because the scanner reads every byte afterwards.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "splits/ruler.hpp"

namespace spex {

class Skimmer {
 public:
  using Span = std::pair<uint64_t, uint64_t>;

  // What the bytes from the stretch's start to `end` do to the state of a reader.
  struct Stride {
    uint64_t end = 0;
    uint64_t utf8_bytes = 0, newlines = 0, last_line_characters = 0;
    uint64_t closed = 0;  // elements that were open before
    std::vector<Span> opened;
    std::optional<Span> declaration, doctype;  // A DOCTYPE's span reaches to the next start tag.
  };

  // Skimming ends with the first tag that starts at `stop` or later. `widths` is as for a Ruler.
  Skimmer(uint64_t start, uint64_t stop, std::string widths);

  // Returns how many bytes were used. The others must come again.
  size_t feed(std::string_view data);

  bool is_done() const { return is_done_; }
  const Stride& whole() const { return whole_; }
  // The stride to the first of the shallowest places that lie after a tag and before an element.
  const std::optional<Stride>& to_cut() const { return to_cut_; }
  const std::set<std::string>& declarations() const { return declarations_; }

  static constexpr size_t kMostDeclarations = 32;

 private:
  // Each takes the place of a '<', and returns where to go on, or npos if it needs more data.
  size_t start_tag(size_t at);
  size_t end_tag(size_t at);
  size_t rare_markup(size_t at);

  size_t end_of_markup(size_t at, char other_end) const;
  void count_up_to(size_t at);

  const uint64_t stop_;
  Ruler ruler_;
  std::string_view data_;
  uint64_t base_ = 0;         // of data_ in the file
  std::string_view closing_;  // of the comment, CDATA section or instruction that is open
  Stride whole_;
  std::optional<Stride> to_cut_, to_shallowest_;
  std::set<std::string> declarations_;
  bool is_in_doctype_ = false, is_done_ = false;
};

}  // namespace spex
