// Rows as bytes, with every value still text: see spex/output/packing.py.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>

#include "results/buffer.hpp"

namespace spex {

constexpr uint32_t kMissingCell = UINT32_MAX, kShedRow = 1u << 31, kRowWithLine = 1u << 30;
constexpr uint32_t kLeadersCell = kMissingCell - 1;  // only in the backlog of a table

template <class T>
void append_plain(Buffer& out, T value) {
  std::memcpy(out.extend(sizeof value), &value, sizeof value);
}

// The sizes of values vary too much for branches on them to be predicted. So a short one is copied
// with what follows it, if its buffer goes on up to `readable_end`.
constexpr size_t kOvercopy = 64;
inline void append_value_text(Buffer& out, std::string_view text, const char* readable_end) {
  if (text.size() > kOvercopy || size_t(readable_end - text.data()) < kOvercopy) {
    return out.append(text);
  }
  std::memcpy(out.extend(kOvercopy), text.data(), kOvercopy);
  out.truncate(out.size() - kOvercopy + text.size());
}

struct RowHead {
  uint32_t table;
  bool is_shed;  // No cells follow then.
  uint64_t offset;
  uint64_t line;  // 0 if it is not known, and then it takes no room
};

inline void append_row_head(Buffer& out, const RowHead& head) {
  append_plain<uint32_t>(
      out, head.table | (head.is_shed ? kShedRow : 0) | (head.line ? kRowWithLine : 0));
  append_plain(out, head.offset);
  if (head.line) append_plain(out, head.line);
}

inline void append_cell(Buffer& out, std::optional<std::string_view> text) {
  append_plain<uint32_t>(out, text ? text->size() : kMissingCell);
  if (text) out.append(*text);
}

class PackedReader {
 public:
  explicit PackedReader(std::string_view packed) : rest_(packed) {}
  const char* end() const { return rest_.data() + rest_.size(); }
  bool is_done() const { return rest_.empty(); }

  template <class T>
  T plain() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }
  RowHead head() {
    const auto number = plain<uint32_t>();
    return {number % kRowWithLine, bool(number & kShedRow), plain<uint64_t>(),
            number & kRowWithLine ? plain<uint64_t>() : 0};
  }
  bool skip(uint32_t mark) {
    const bool is_there = PackedReader(rest_).plain<uint32_t>() == mark;
    if (is_there) take(sizeof mark);
    return is_there;
  }
  // The data of a missing cell is null.
  std::string_view cell() {
    const auto size = plain<uint32_t>();
    return size == kMissingCell ? std::string_view() : take(size);
  }

 private:
  std::string_view take(size_t size) {
    if (size > rest_.size()) throw std::invalid_argument("the packed rows are cut short");
    const std::string_view front(rest_.data(), size);
    rest_.remove_prefix(size);
    return front;
  }

  std::string_view rest_;
};

// Removes the first item of a list.
inline std::string_view take_item(std::string_view& items) {
  const std::string_view item = items.substr(0, items.find('\0'));
  items.remove_prefix(std::min(item.size() + 1, items.size()));
  return item;
}

}  // namespace spex
