#include "tables/records.hpp"

#include "tables/packing.hpp"

namespace spex {

namespace {

constexpr size_t kMostWatched = 16, kLeastBuffer = 256, kLongText = 64 << 10;
constexpr size_t kLargestRow = 1 << 30;  // Arrow's strings have offsets of 31 bits.

std::optional<std::string_view> scalar_text(const Value& value, RecordsSpec::Mode mode) {
  if (!value.is_string() || (mode == RecordsSpec::Mode::kNumber && value.string() == "NaN"))
    return std::nullopt;
  return value.string();
}

// Of the row that `out` has from `start` on.
void check_size(Buffer& out, size_t start) {
  if (out.size() - start <= kLargestRow) return;
  out.truncate(start);
  throw InputError{"LimitError", "a row cannot have more than 1 GB"};
}

const Kind kRecords("records", make<Records>);

}  // namespace

Records::Records(Stream& stream, const TransducerSpec& spec)
    : Transducer(stream, spec), table_(spec.as<RecordsSpec>().table) {
  for (const RecordsSpec::Column& column : spec.as<RecordsSpec>().columns) {
    const Mode mode = column.mode;
    if (mode > Mode::kAttribute) branches_.push_back(columns_.size());
    cell_count_ += mode == Mode::kCell;
    columns_.push_back({mode});
  }
}

void Records::begin_pass(Output& output, Quota& quota, bool shows_lines) {
  output_ = &output;
  quota_ = &quota;
  shows_lines_ = shows_lines;
  shed_share = 0;
  has_warned_of_backlog_ = false;
  chance_.seed();
  for (Column& column : columns_) column = {column.mode};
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
  row.unfilled = row.is_shed ? 0 : cell_count_;
  row.settled = row.is_shed ? branches_.size() : 0;
  if (!row.unfilled) output_->is_pending = true;
  if (row.is_shed) return;
  for (const size_t column : branches_) {
    row.slots[column].value = input(1 + 2 * column, node);
    row.slots[column].matches = input(2 + 2 * column, node);
  }
  row.is_open = true;
  open_.push_back(&row);
  stream.notify_at_end(this, node.depth);
}

void Records::end(uint32_t) {
  Row& row = *open_.back();
  open_.pop_back();
  row.is_open = false;
  if (!row.is_waiting) return recycle(row);
  row.unfilled = 0;
  output_->is_pending = true;
}

void Records::take(const Node& node, std::span<Value> values) {
  if (quota_->is_used_up()) return;
  Buffer& out = output_->writer.batch;
  const size_t start = out.size();
  append_row_head(out, {table_, false, node.offset(), shows_lines_ ? output_->line_of(node) : 0});
  for (size_t column = 0; column < columns_.size(); ++column) {
    append_cell(out, scalar_text(values[2 * column], columns_[column].mode));
  }
  check_size(out, start);
  quota_->count({out.data() + start, out.size() - start});
  for (size_t column = 0; column < columns_.size(); ++column) watch(column, values[2 * column + 1]);
}

Row& Records::new_row() {
  if (free_.empty()) {
    free_.push_back(&rows_.emplace_back());
    free_.back()->slots.resize(columns_.size());
  }
  Row& row = *free_.back();
  free_.pop_back();
  row.is_waiting = true;
  waiting_.push_back(&row);
  hold(row, sizeof(Row) + kLeastBuffer + columns_.size() * sizeof(Slot));
  return row;
}

void Records::stop_waiting(Row& row) {
  row.is_waiting = false;
  for (const size_t column : branches_) row.slots[column].value = row.slots[column].matches = {};
  if (row.followers_end) {
    row.followers_begin = row.followers_end = 0;
    if (--leader_count_ == 0) backlog_.clear();
  }
  if (!row.is_open) recycle(row);
}

void Records::recycle(Row& row) {
  const bool is_large = row.held_bytes > kLongText || rows_.size() > 2 * kFewRows;
  runtime.held_bytes -= std::exchange(row.held_bytes, 0);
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
      if (row.unfilled || (waits = !is_settled(row))) break;
      if (!std::exchange(row.is_written, true)) write(row);
      if (row.followers_end && (waits = !write_followers(row))) break;
    }
    stop_waiting(row);
  }
  for (const size_t column : branches_) waits |= check_watched(column);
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
  if (columns_[column].mode == Mode::kText && value.is_a(Object::Type::kEntry)) {
    value = resolve((*value.as<Entry>().slots)[0]);
  }
  return value;
}

bool Records::is_settled(Row& row) const {
  for (; row.settled < branches_.size(); ++row.settled) {
    if (known_of(row, branches_[row.settled]).is_future()) return false;
  }
  return row.condition.is_true();
}

void Records::write(Row& row) {
  if (quota_->is_used_up()) return;  // A pass may read on, to confirm assumptions.
  Buffer& out = output_->writer.batch;
  const size_t start = out.size();
  pack(row, out);
  if (!row.is_shed) quota_->count({out.data() + start, out.size() - start});
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (row.slots[column].has_several) warn_of_several(column);
  }
  for (const size_t column : branches_) watch(column, resolve(row.slots[column].matches));
}

void Records::pack(Row& row, Buffer& out) {
  const size_t start = out.size();
  append_row_head(out, {table_, row.is_shed, row.offset, row.line});
  const char* const pieces_end = row.pieces.extend(kOvercopy) + kOvercopy;
  for (size_t column = 0, width = row.is_shed ? 0 : columns_.size(); column < width; ++column) {
    const Slot& slot = row.slots[column];
    if (slot.size) {
      append_plain<uint32_t>(out, slot.size);
      append_value_text(out, {row.pieces.data() + slot.begin, slot.size}, pieces_end);
    } else if (slot.value.is_future()) {
      append_plain(out, kLeadersCell);
    } else {
      append_cell(out, text_of(row, column));
    }
  }
  if (out.size() - start > kLargestRow) row.condition = Value(false);
  check_size(out, start);
}

// Of a settled column that does not lie in `pieces`.
std::optional<std::string_view> Records::text_of(const Row& row, size_t column) {
  const Slot& slot = row.slots[column];
  const Mode mode = columns_[column].mode;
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
  return scalar_text(slot.value, mode);
}

void Records::warn_of_several(size_t column) {
  if (std::exchange(columns_[column].has_warned, true)) return;
  columns_[column].watched.clear();
  stream.warn(spec.as<RecordsSpec>().columns[column].several_warning);
}

void Records::watch(size_t column, const Value& matches) {
  if (matches.is_number() && matches.number() > 1) warn_of_several(column);
  if (!matches.is_future() || columns_[column].has_warned) return;
  std::vector<Value>& watched = columns_[column].watched;
  if (watched.size() < kMostWatched && (watched.empty() || !watched.back().is(matches))) {
    watched.push_back(matches);
  }
}

// Returns whether any count is still open.
bool Records::check_watched(size_t column) {
  std::vector<Value>& watched = columns_[column].watched;
  while (!watched.empty() && !resolve(watched.back()).is_future()) {
    const Value matches = resolve(watched.back());
    watched.pop_back();
    watch(column, matches);
  }
  return !watched.empty();
}

}  // namespace spex
