#include "tables/records.hpp"

#include "tables/marks.hpp"
#include "tables/packing.hpp"

namespace spex {

namespace {

constexpr size_t kLeastBuffer = 256, kLongText = 64 << 10;
constexpr size_t kLargestRow = 1 << 30;  // Arrow's strings have offsets of 31 bits.

std::optional<std::string_view> scalar_text(const Value& value) {
  return value.is_string() ? std::optional(value.string()) : std::nullopt;
}

bool is_several(const Value& count) { return count.is_number() && count.number() > 1; }

// Checks the size of the row that `out` has from `start` on.
void check_size(Buffer& out, size_t start) {
  if (out.size() - start <= kLargestRow) return;
  out.truncate(start);
  throw InputError{"LimitError", "a row cannot have more than 1 GB"};
}

const Kind kRecords("records", make<Records>);

}  // namespace

Records::Records(NodeStream& stream, const TransducerSpec& spec)
    : Transducer(stream, spec), table_(spec.as<RecordsSpec>().table) {
  for (const RecordsSpec::Column& column : spec.as<RecordsSpec>().columns) {
    const Mode mode = column.mode;
    if (mode > Mode::kAttribute) branches_.push_back(modes_.size());
    has_cells_ |= mode == Mode::kCell;
    modes_.push_back(mode);
  }
  for (const RecordsSpec::Count& count : spec.as<RecordsSpec>().counts) {
    watches_.push_back({count.column});
  }
}

void Records::begin_pass(Output& output, Quota& quota, bool shows_lines, OnError on_error) {
  output_ = &output;
  quota_ = &quota;
  shows_lines_ = shows_lines;
  on_error_ = on_error;
  shed_share = 0;
  has_warned_of_backlog_ = false;
  chance_.seed();
  for (Watch& watch : watches_) watch = {watch.column};
}

void Records::start(const Node& node) {
  Value condition = input(0, node);
  if (condition.is_false()) return;
  if (waiting_.size() > kFewRows) [[unlikely]] {
    move_last_to_backlog();
    if (waiting_.size() > sweep_at_) sweep();
  }
  Row& row = new_row();
  row.offset = node.offset();
  row.line = shows_lines_ ? output_->line_of(node) : 0;
  row.depth = node.depth;
  row.condition = std::move(condition);
  row.is_shed = shed_share > 0 && chance_() < shed_share * chance_.modulus;
  row.has_open_cells = !row.is_shed;  // If a column below fails, the row is never written.
  row.settled = row.is_shed ? branches_.size() : 0;
  if (row.is_shed || !has_cells_) output_->is_pending = true;
  if (row.is_shed) return;
  for (const size_t column : branches_) row.slots[column].value = input(1 + column, node);
  for (size_t index = 0; index < watches_.size(); ++index) {
    row.counts[index] = input(1 + modes_.size() + index, node);
  }
  row.has_open_cells = has_cells_;
  row.is_open = true;
  open_.push_back(&row);
  stream.notify_at_end(this, node.depth);
}

void Records::end(uint32_t) {
  Row& row = *open_.back();
  open_.pop_back();
  row.is_open = false;
  if (!row.is_waiting) return recycle(row);
  row.has_open_cells = false;
  output_->is_pending = true;
}

void Records::take_cells(uint64_t offset, std::string_view cells) {
  if (quota_->is_used_up()) return;
  Buffer& out = output_->writer.batch;
  const size_t start = out.size();
  append_row_head(out,
                  {table_, false, offset, shows_lines_ ? output_->source->line_at(offset) : 0});
  append_value_text(out, cells, cells.data() + cells.size() + kOvercopy);
  check_size(out, start);
  quota_->count({out.data() + start, out.size() - start});
}

Row& Records::new_row() {
  if (free_.empty()) {
    free_.push_back(&rows_.emplace_back());
    free_.back()->slots.resize(modes_.size());
    free_.back()->counts.resize(watches_.size());
  }
  Row& row = *free_.back();
  free_.pop_back();
  row.is_waiting = true;
  waiting_.push_back(&row);
  hold(row, sizeof(Row) + kLeastBuffer + modes_.size() * sizeof(Slot));
  return row;
}

void Records::stop_waiting(Row& row) {
  row.is_waiting = false;
  for (const size_t column : branches_) row.slots[column].value = {};
  for (Value& count : row.counts) count = {};
  if (row.followers_end) {
    row.followers_begin = row.followers_end = 0;
    if (--leader_count_ == 0) backlog_.clear();
  }
  if (!row.is_open) recycle(row);
}

void Records::recycle(Row& row) {
  const bool is_large = row.held_bytes > kLongText || rows_.size() > 2 * kFewRows;
  runtime.hold(account, -int64_t(std::exchange(row.held_bytes, 0)));
  row.condition = {};
  row.is_written = false;
  for (Slot& slot : row.slots) {
    slot.size = 0;
    slot.is_found = slot.has_several = false;
    slot.text.clear();
    if (is_large) slot.text.shrink_to_fit();
  }
  row.pieces.truncate(0);
  if (is_large) {
    std::destroy_at(&row.pieces);
    std::construct_at(&row.pieces);
  }
  free_.push_back(&row);
}

// Frees the rows that failed behind one that waits.
void Records::sweep() {
  std::erase_if(waiting_, [&](Row* row) {
    resolve_in_place(row->condition);
    if (!row->condition.is_false()) return false;
    stop_waiting(*row);
    return true;
  });
  sweep_at_ = std::max(kFewRows, 2 * waiting_.size());
}

bool Records::write_ready() {
  bool waits = false;
  for (; !waiting_.empty(); waiting_.pop_front()) {
    Row& row = *waiting_.front();
    resolve_in_place(row.condition);
    if (!row.condition.is_false()) {
      if (row.has_open_cells || (waits = !is_settled(row))) break;
      if (!std::exchange(row.is_written, true)) write(row);
      if (row.followers_end && (waits = !write_followers(row))) break;
    }
    stop_waiting(row);
  }
  for (size_t index = 0; index < watches_.size(); ++index) waits |= check_watched(index);
  return waits;
}

bool Records::is_decided() const {
  return std::ranges::all_of(waiting_, [&](Row* row) {
    resolve_in_place(row->condition);
    return row->condition.is_false() || is_settled(*row);
  });
}

// A column's value so far. The first of some nodes comes as their entry.
const Value& Records::known_of(Row& row, size_t column) const {
  Value& value = row.slots[column].value;
  resolve_in_place(value);
  if (modes_[column] == Mode::kText && value.is_a(Object::Type::kEntry)) {
    value = resolve((*value.as<Entry>().slots)[0]);
  }
  return value;
}

bool Records::is_settled(Row& row) const {
  for (; row.settled < branches_.size(); ++row.settled) {
    if (known_of(row, branches_[row.settled]).is_future()) return false;
  }
  for (size_t index = 0; index < watches_.size(); ++index) {
    const Watch& watch = watches_[index];
    const Value& count = resolve(row.counts[index]);
    if (count.is_future() && watch.counts.size() >= kMostWatched && !watch.has(count)) return false;
  }
  return row.condition.is_true();
}

void Records::write(Row& row) {
  if (quota_->is_used_up()) return;  // A pass may read on, to confirm assumptions.
  Buffer& out = output_->writer.batch;
  const size_t start = out.size();
  pack(row, out, false);
  if (!row.is_shed) quota_->count({out.data() + start, out.size() - start});
  for (size_t index = 0; index < watches_.size(); ++index) {
    Watch& watch = watches_[index];
    const Value& count = resolve(row.counts[index]);
    if (count.is_future() && !watch.has_warned && !watch.has(count)) watch.counts.push_back(count);
  }
}

void Records::pack(Row& row, Buffer& out, bool is_follower) {
  const size_t start = out.size();
  append_row_head(out, {table_, row.is_shed, row.offset, row.line});
  const char* const pieces_end = row.pieces.extend(kOvercopy) + kOvercopy;
  for (size_t column = 0, width = row.is_shed ? 0 : modes_.size(); column < width; ++column) {
    const Slot& slot = row.slots[column];
    if (slot.size && !slot.has_several) {
      append_plain<uint32_t>(out, slot.size);
      append_value_text(out, {row.pieces.data() + slot.begin, slot.size}, pieces_end);
    } else if (is_follower && is_open(row, column)) {
      append_plain(out, kLeadersCell);
    } else {
      append_cell(out, text_of(row, column));
    }
  }
  if (out.size() - start > kLargestRow) row.condition = Value(false);
  check_size(out, start);
}

// The text of a settled column that does not lie in `pieces`.
std::optional<std::string_view> Records::text_of(const Row& row, size_t column) {
  const Slot& slot = row.slots[column];
  const Mode mode = modes_[column];
  if (has_several(row, column)) return kSeveral;
  if (mode <= Mode::kAttribute) {
    return slot.is_found ? std::optional<std::string_view>(slot.text) : std::nullopt;
  }
  if (mode == Mode::kList) {
    items_.clear();
    for (const Ref<Entry>& entry : in_document_order(slot.value)) {
      items_.append((*entry->slots)[0].string()).push_back('\0');
    }
    return items_;
  }
  return scalar_text(slot.value);
}

bool Records::has_several(const Row& row, size_t column) const {
  for (size_t index = 0; index < watches_.size(); ++index) {
    if (watches_[index].column == column && is_several(resolve(row.counts[index]))) return true;
  }
  return row.slots[column].has_several;
}

bool Records::Watch::has(const Value& count) const {
  return std::ranges::any_of(counts, [&](const Value& each) { return resolve(each).is(count); });
}

// Returns whether any count is still open.
bool Records::check_watched(size_t index) {
  Watch& watch = watches_[index];
  bool is_too_late = false;
  std::erase_if(watch.counts, [&](const Value& count) {
    is_too_late |= is_several(resolve(count));
    return !resolve(count).is_future();
  });
  if (is_too_late && !quota_->is_used_up()) {
    const RecordsSpec::Count& count = spec.as<RecordsSpec>().counts[index];
    watch = {watch.column, true};
    if (on_error_ == OnError::kError) throw InputError{"ConversionError", count.error};
    stream.warn(count.warning);
  }
  return !watch.counts.empty();
}

}  // namespace spex
