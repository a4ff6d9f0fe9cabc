#include "tables/fields.hpp"

#include <unordered_set>

#include "tables/packing.hpp"

namespace spex {

FieldSpreader::FieldSpreader(std::vector<FieldColumn> columns) : columns_(std::move(columns)) {
  for (const FieldColumn& column : columns_) places_.emplace(column.path, places_.size());
}

std::vector<std::string_view> FieldSpreader::spread(std::string_view packed, Buffer& out) const {
  std::vector<std::string_view> unplaced;
  std::unordered_set<std::string_view> noted;
  std::vector<std::optional<std::string_view>> cells(columns_.size());
  std::vector<Buffer> lists(columns_.size());
  for (PackedReader reader(packed); !reader.is_done();) {
    const auto table = reader.plain<uint32_t>();
    append_row_head(out, table, reader.plain<uint64_t>());
    size_t next = 0;  // Fields mostly come in the order of the columns.
    for (std::string_view items = reader.cell(); !items.empty();) {
      const std::string_view path = take_item(items), value = take_item(items);
      size_t place = next;
      if (place >= columns_.size() || columns_[place].path != path) {
        const auto found = places_.find(path);
        place = found == places_.end() ? columns_.size() : found->second;
      }
      next = place + 1;
      if (place == columns_.size() || cells[place]) {
        if (noted.insert(path).second) unplaced.push_back(path);
      } else if (columns_[place].is_list) {
        lists[place].append(value);
        lists[place].append('\0');
      } else {
        cells[place] = value;
      }
    }
    for (size_t place = 0; place < columns_.size(); ++place) {
      append_cell(out, lists[place].size() ? lists[place].view() : cells[place]);
      lists[place].truncate(0);
      cells[place].reset();
    }
  }
  return unplaced;
}

}  // namespace spex
