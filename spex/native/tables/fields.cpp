#include "tables/fields.hpp"

#include <unordered_set>
#include <utility>

#include "tables/packing.hpp"

namespace spex {

size_t count_records(std::string_view packed) {
  size_t count = 0;
  for (PackedReader reader(packed); !reader.is_done(); ++count) {
    if (!reader.head().is_shed) reader.cell();
  }
  return count;
}

std::vector<std::pair<std::string_view, size_t>> most_per_record(std::string_view packed,
                                                                 size_t first) {
  struct Tally {
    size_t place, record = 0, count = 0;  // The count is that of the latest record with the path.
  };
  std::vector<std::pair<std::string_view, size_t>> most;
  std::unordered_map<std::string_view, Tally> tallies;
  PackedReader reader(packed);
  for (size_t record = 0; record < first && !reader.is_done(); ++record) {
    if (reader.head().is_shed) continue;
    for (std::string_view items = reader.cell(); !items.empty(); take_item(items)) {
      const auto [found, is_new] = tallies.try_emplace(take_item(items), Tally{most.size()});
      if (is_new) most.emplace_back(found->first, 0);
      Tally& tally = found->second;
      tally.count = std::exchange(tally.record, record) == record ? tally.count + 1 : 1;
      most[tally.place].second = std::max(most[tally.place].second, tally.count);
    }
  }
  return most;
}

FieldSpreader::FieldSpreader(std::vector<FieldColumn> columns) : columns_(std::move(columns)) {
  for (const FieldColumn& column : columns_) places_.emplace(column.path, places_.size());
}

std::vector<std::string_view> FieldSpreader::spread(std::string_view packed, Buffer& out) const {
  std::vector<std::string_view> unplaced;
  std::unordered_set<std::string_view> noted;
  std::vector<std::optional<std::string_view>> cells(columns_.size());
  std::vector<Buffer> lists(columns_.size());
  for (PackedReader reader(packed); !reader.is_done();) {
    const RowHead head = reader.head();
    append_row_head(out, head);
    if (head.is_shed) continue;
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
