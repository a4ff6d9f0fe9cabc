// `records`: one table's rows, in document order. The readable twin is spex/network/rows.py.
//
// A row listens to nothing: only the first can be written, so that one is looked at. Rows are
// reused with their buffers, and so plain columns allocate nothing.
#pragma once

#include <deque>
#include <random>

#include "engine/specs.hpp"
#include "programs/sink.hpp"
#include "results/output.hpp"
#include "tables/batch.hpp"

namespace spex {

struct Slot {
  // A cell that came in one piece lies in its row's `pieces`, and any other in `text`.
  size_t begin = 0, size = 0;
  std::string text;
  bool is_found = false, has_several = false;
  Value value, matches;  // of a column that is no cell
};

struct Row {
  uint64_t offset = 0, line = 0;
  uint32_t depth = 0;
  uint32_t unfilled = 0;  // the cells that a later token may change
  uint32_t settled = 0;   // how many of the branches are known to be
  size_t held_bytes = 0;
  bool is_shed = false, is_open = false, is_waiting = false, is_written = false;
  uint64_t followers_begin = 0, followers_end = 0;  // in the backlog
  Value condition;
  std::vector<Slot> slots;
  Buffer pieces;
};

// Counts the rows of all tables against `max_count`.
struct Quota {
  bool is_used_up() const { return given >= limit; }
  // Takes a row that was just packed, and is not shed.
  void count(std::string_view row) { given += !(skipping && has_fault(row, *skipping)); }

  uint64_t limit = UINT64_MAX, given = 0;
  const Conversion* skipping = nullptr;  // set if a row with a fault must not use up the limit
};

// Its inputs are the selection, then each column's value and number of matches.
class Records final : public Transducer, public TapeSink {
 public:
  Records(Stream& stream, const TransducerSpec& spec);

  void begin_pass(Output& output, Quota& quota, bool shows_lines);
  void start(const Node& node) override;
  void end(uint32_t depth) override;
  bool takes_results() const override { return waiting_.empty() && shed_share == 0; }
  // Each column has two values, as it has two inputs.
  void take(const Node& node, std::span<Value> values) override;

  // For cells. The record that is open at that depth, unless it has failed.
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
  void warn_of_several(size_t column);

  // Returns whether it must be called again, even if no cell is filled in between.
  bool write_ready();
  bool has_waiting() const { return !waiting_.empty(); }
  const Row& first_waiting() const { return *waiting_.front(); }
  bool is_decided() const;

  double shed_share =
      0;  // of the records, which are skipped at random before their columns are built

 private:
  static constexpr size_t kFewRows = 64;

  using Mode = RecordsSpec::Mode;
  struct Column {
    Mode mode;
    bool has_warned = false;
    // A row does not wait to learn that it took the first of several. A few counts are watched.
    std::vector<Value> watched = {};
  };

  Value annotate(const Node&) override { return {}; }
  const std::string& name_of(size_t column) const {
    return spec.as<RecordsSpec>().columns[column].name;
  }

  Row& new_row();
  void stop_waiting(Row& row);
  void recycle(Row& row);
  void sweep();
  const Value& known_of(Row& row, size_t column) const;
  bool is_settled(Row& row) const;
  void write(Row& row);
  void pack(Row& row, Buffer& out);
  std::optional<std::string_view> text_of(const Row& row, size_t column);
  void watch(size_t column, const Value& matches);
  bool check_watched(size_t column);

  // These are in backlog.cpp.
  void move_last_to_backlog();
  bool can_follow(Row& leader, Row& row) const;
  void warn_of_backlog() const;
  bool write_followers(Row& leader);

  const uint32_t table_;
  std::vector<Column> columns_;
  std::vector<size_t> branches_;  // the columns that are no cells
  uint32_t cell_count_ = 0;
  Output* output_ = nullptr;
  Quota* quota_ = nullptr;
  bool shows_lines_ = false;
  std::deque<Row> rows_;
  std::deque<Row*> waiting_;
  std::vector<Row*> open_, free_;
  size_t sweep_at_ = kFewRows;
  std::minstd_rand chance_;
  std::string items_;

  Spool backlog_;
  size_t leader_count_ = 0;
  bool has_warned_of_backlog_ = false;
  Buffer scratch_;
};

}  // namespace spex
