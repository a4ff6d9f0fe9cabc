// `rows`, `records` and `cell`: one row for each record, in document order. The readable twin is
// spex/network/rows.py.
//
// A row listens to nothing: only the first of a table can be written, so that one is looked at.
// Rows are reused with their strings, and so plain columns allocate nothing.
#include "tables/records.hpp"

#include <deque>
#include <random>

#include "tables/packing.hpp"

namespace spex {

namespace {

enum class Mode { kCell, kAttribute, kText, kNumber, kList };

struct Slot {
  // A cell that came in one piece lies in its row's `pieces`, and any other in `text`.
  size_t begin = 0, size = 0;
  std::string text;
  uint32_t found = 0;
  Value value, matches;  // of any other column
};

struct Row {
  uint64_t offset = 0;
  uint32_t depth = 0;
  uint32_t unfilled = 0;  // the cells that a later token may change
  uint32_t settled = 0;   // how many of the branches are known to be
  size_t held_bytes = 0;
  bool is_shed = false, is_open = false, is_waiting = false;
  Value condition;
  std::vector<Slot> slots;
  Buffer pieces;
};

// One table. Its inputs are the selection, then each column's value and number of matches.
class Records final : public Transducer {
 public:
  Records(Stream& stream, const TransducerSpec& spec) : Transducer(stream, spec) {
    static const std::map<std::string, Mode> kModes = {{"cell", Mode::kCell},
                                                       {"attribute", Mode::kAttribute},
                                                       {"text", Mode::kText},
                                                       {"number", Mode::kNumber},
                                                       {"list", Mode::kList}};
    for (size_t at = 0; at < spec.parameters.size(); at += 2) {
      const Mode mode = kModes.at(std::get<std::string>(spec.parameters[at]));
      if (mode > Mode::kAttribute) branches_.push_back(columns_.size());
      cell_count_ += mode == Mode::kCell;
      columns_.push_back({mode, false, {}});
    }
  }

  void begin_pass(Output& output) {
    output_ = &output;
    shed_share = 0;
    written = 0;
    chance_.seed();
    for (Column& column : columns_) column = {column.mode, false, {}};
  }

  void start(const Node& node) override {
    Value condition = input(0, node);
    if (condition.is_false()) return;
    Row& row = new_row();
    row.offset = node.offset();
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

  void end(uint32_t) override {
    Row& row = *open_.back();
    open_.pop_back();
    row.is_open = false;
    if (!row.is_waiting) return recycle(row);
    row.unfilled = 0;
    output_->is_pending = true;
    if (waiting_.size() > sweep_at_) sweep();
  }

  // The record that is open at that depth, unless it has failed.
  Row* row_at(uint32_t depth) const {
    auto at = open_.rbegin();
    while (at != open_.rend() && (*at)->depth > depth) ++at;
    if (at == open_.rend() || (*at)->depth != depth) return nullptr;
    return resolve((*at)->condition).is_false() ? nullptr : *at;
  }
  void hold(Row& row, size_t size) {
    row.held_bytes += size;
    runtime.held_bytes += size;
  }
  void fill(Row& row, size_t column) {
    if (columns_[column].mode == Mode::kCell && --row.unfilled == 0) output_->is_pending = true;
  }
  void warn_of_several(size_t column) {
    if (std::exchange(columns_[column].has_warned, true)) return;
    columns_[column].watched.clear();
    stream.warn(std::get<std::string>(spec.parameters[2 * column + 1]));
  }

  // Returns whether a future keeps the next row, or a warning, waiting.
  bool write_ready() {
    bool waits = false;
    for (; !waiting_.empty(); waiting_.pop_front()) {
      Row& row = *waiting_.front();
      resolve_in_place(row.condition);
      if (!row.condition.is_false()) {
        if (row.unfilled || (waits = !is_settled(row))) break;
        write(row);
      }
      stop_waiting(row);
    }
    for (const size_t column : branches_) waits |= check_watched(column);
    return waits;
  }

  bool has_waiting() const { return !waiting_.empty(); }

  double shed_share = 0;
  uint64_t written = 0;

 private:
  static constexpr size_t kMostWatched = 16, kFewRows = 64, kLeastBuffer = 256,
                          kLongText = 64 << 10;
  static constexpr size_t kLargestRow = 1 << 30;  // Arrow's strings have offsets of 31 bits.

  struct Column {
    Mode mode;
    bool has_warned;
    // A row does not wait to learn that it took the first of several. A few counts are watched.
    std::vector<Value> watched;
  };

  Value annotate(const Node&) override { return {}; }

  Row& new_row() {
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
  void stop_waiting(Row& row) {
    row.is_waiting = false;
    for (const size_t column : branches_) row.slots[column].value = row.slots[column].matches = {};
    if (!row.is_open) recycle(row);
  }
  void recycle(Row& row) {
    const bool is_large = row.held_bytes > kLongText || rows_.size() > kFewRows;
    runtime.held_bytes -= std::exchange(row.held_bytes, 0);
    row.condition = {};
    for (Slot& slot : row.slots) {
      slot.found = slot.size = 0;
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
  void sweep() {
    std::erase_if(waiting_, [&](Row* row) {
      resolve_in_place(row->condition);
      if (!row->condition.is_false()) return false;
      stop_waiting(*row);
      return true;
    });
    sweep_at_ = std::max(kFewRows, 2 * waiting_.size());
  }

  bool is_settled(Row& row) const {
    for (; row.settled < branches_.size(); ++row.settled) {
      Value& value = row.slots[branches_[row.settled]].value;
      resolve_in_place(value);
      if (value.is_future()) return false;
    }
    return row.condition.is_true();
  }

  void write(Row& row) {
    Buffer& out = output_->writer.batch;
    append_row_head(out, table_ | (row.is_shed ? kShedRow : 0),
                    row.offset + output_->writer.offset_shift);
    ++written;
    const size_t start = out.size();
    const char* const pieces_end = row.pieces.extend(kOvercopy) + kOvercopy;
    for (size_t column = 0, width = row.is_shed ? 0 : columns_.size(); column < width; ++column) {
      const Slot& slot = row.slots[column];
      const Mode mode = columns_[column].mode;
      if (slot.size) {
        append_plain<uint32_t>(out, slot.size);
        append_value_text(out, {row.pieces.data() + slot.begin, slot.size}, pieces_end);
      } else {
        append_cell(out, text_of(slot, mode));
      }
      if (slot.found > 1) warn_of_several(column);
      if (mode == Mode::kText) watch(column, resolve(slot.matches));
    }
    if (out.size() - start > kLargestRow) {
      out.truncate(start - sizeof table_ - sizeof row.offset);
      row.condition = Value(false);
      throw InputError{"LimitError", "a row cannot have more than 1 GB"};
    }
  }
  std::optional<std::string_view> text_of(const Slot& slot, Mode mode) {
    if (mode <= Mode::kAttribute) {
      return slot.found ? std::optional<std::string_view>(slot.text) : std::nullopt;
    }
    if (mode == Mode::kList) {
      items_.clear();
      for (const Ref<Entry>& entry : in_document_order(slot.value)) {
        items_.append((*entry->slots)[0].string()).push_back('\0');
      }
      return items_;
    }
    if (!slot.value.is_string() || (mode == Mode::kNumber && slot.value.string() == "NaN")) {
      return std::nullopt;
    }
    return slot.value.string();
  }

  void watch(size_t column, const Value& matches) {
    if (matches.is_number() && matches.number() > 1) warn_of_several(column);
    if (!matches.is_future() || columns_[column].has_warned) return;
    std::vector<Value>& watched = columns_[column].watched;
    if (watched.size() < kMostWatched && (watched.empty() || !watched.back().is(matches))) {
      watched.push_back(matches);
    }
  }
  // Returns whether any count is still open.
  bool check_watched(size_t column) {
    std::vector<Value>& watched = columns_[column].watched;
    while (!watched.empty() && !resolve(watched.back()).is_future()) {
      const Value matches = resolve(watched.back());
      watched.pop_back();
      watch(column, matches);
    }
    return !watched.empty();
  }

  const uint32_t table_ = std::get<double>(spec.constant);
  std::vector<Column> columns_;
  std::vector<size_t> branches_;  // the columns that are no cells
  uint32_t cell_count_ = 0;
  Output* output_ = nullptr;
  std::deque<Row> rows_;
  std::deque<Row*> waiting_;
  std::vector<Row*> open_, free_;
  size_t sweep_at_ = kFewRows;
  std::minstd_rand chance_;
  std::string items_;
};

// A column that is a plain path. A node's record is the one a fixed number of levels above.
class Cell final : public Transducer {
 public:
  using Transducer::Transducer;

  void start(const Node& node) override {
    Row* const row = node.depth < levels_ ? nullptr : records().row_at(node.depth - levels_);
    if (!row) return;
    Slot& slot = row->slots[column_];
    if (slot.found && !is_list_) {
      slot.found = 2;
      if (!row->is_waiting) records().warn_of_several(column_);
      return;
    }
    slot.found = 1;
    if (node.has_value() || node.is_leaf) {
      is_list_ ? append(*row, node.value()) : put(*row, slot, node.value());
      return finish(*row);
    }
    if (reading_.empty()) stream.want_text(this);
    reading_.push_back(row);
    stream.notify_at_end(this, node.depth);
  }
  void text(std::string_view piece) override {
    for (Row* row : reading_) append(*row, piece);
  }
  void end(uint32_t) override {
    finish(*reading_.back());
    reading_.pop_back();
    if (reading_.empty()) stream.want_no_text(this);
  }

 private:
  Value annotate(const Node&) override { return {}; }
  Records& records() const { return *static_cast<Records*>(inputs[0]); }

  void append(Row& row, std::string_view piece) {
    row.slots[column_].text.append(piece);
    records().hold(row, piece.size());
  }
  void put(Row& row, Slot& slot, std::string_view whole) {
    slot.begin = row.pieces.size();
    slot.size = whole.size();
    row.pieces.append(whole);
    records().hold(row, whole.size());
  }
  void finish(Row& row) {
    is_list_ ? row.slots[column_].text.push_back('\0') : records().fill(row, column_);
  }

  const size_t column_ = std::get<double>(spec.parameters[0]);
  const uint32_t levels_ = std::get<double>(spec.parameters[1]);
  const bool is_list_ = spec.name == "list";
  std::vector<Row*> reading_;
};

class Rows final : public Output {
 public:
  using Output::Output;

  void begin_pass(const Delivery& delivery) override {
    writer.reset(delivery, false);
    tables.clear();
    for (Transducer* each : inputs) {
      if (auto* const table = dynamic_cast<Records*>(each)) tables.push_back(table);
    }
    for (Records* table : tables) table->begin_pass(*this);
  }
  void advance() override {
    is_pending = false;
    for (Records* table : tables) is_pending |= table->write_ready();
  }
  bool is_decided() const override { return std::ranges::none_of(tables, &Records::has_waiting); }
  bool is_at_rest() const override { return is_decided(); }
  bool has_fixed_order() const override { return true; }  // within each table
  uint64_t results() const override {
    uint64_t count = 0;
    for (const Records* table : tables) count += table->written;
    return count;
  }

  std::vector<Records*> tables;
};

const Kind kRecords("records", make<Records>), kCell("cell", make<Cell>), kRows("rows", make<Rows>);

}  // namespace

void shed_records(Output& rows, size_t table, double share) {
  dynamic_cast<Rows&>(rows).tables.at(table)->shed_share = share;
}

}  // namespace spex
