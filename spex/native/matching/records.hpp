// The places at which a running set of queries can change: where a record starts.
#pragma once

#include "results/output.hpp"

namespace spex::matching {

class Records {
 public:
  struct Start {
    uint64_t offset, line;
    std::shared_ptr<const std::string> open_tags;  // none at the top level
  };

  // With depth 0, the children of the first top-level element count, and later top-level elements.
  explicit Records(uint32_t depth) : depth_(depth) {}

  void see(const Node& element, const Output& output) {
    top_level_elements_ += element.depth == 1;
    const uint32_t deepest = depth_ ? depth_ : top_level_elements_ > 1 ? 1 : 2;
    if (element.depth > deepest) return;
    open_tags_.resize(element.depth);
    starts_.push_back({element.offset(), output.line_if_shown(element), open_tags_.back()});
    if (element.depth == deepest) return;
    Buffer tags;
    if (open_tags_.back()) tags.append(*open_tags_.back());
    append_start_tag(tags, *element.tag);
    tags.append('>');
    open_tags_.push_back(std::make_shared<const std::string>(tags.view()));
  }

  // The first record that starts at `offset` or later, among those seen since `forget`.
  const Start* first_from(uint64_t offset) const {
    const auto found = std::ranges::lower_bound(starts_, offset, {}, &Start::offset);
    return found == starts_.end() ? nullptr : &*found;
  }
  void forget() { starts_.clear(); }
  void reset() { *this = Records(depth_); }

 private:
  uint32_t depth_;
  uint64_t top_level_elements_ = 0;
  std::vector<std::shared_ptr<const std::string>> open_tags_;  // around an element of each depth
  std::vector<Start> starts_;
};

}  // namespace spex::matching
