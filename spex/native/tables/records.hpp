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
  Value value;  // of a column that is no cell
};

struct Row {
  uint64_t offset = 0, line = 0;
  uint32_t depth = 0;
  uint32_t settled = 0;  // how many of the branches are known to be settled
  size_t held_bytes = 0;
  bool has_open_cells = false;  // A later token may change them.
  bool is_shed = false, is_open = false, is_waiting = false, is_written = false;
  uint64_t followers_begin = 0, followers_end = 0;  // in the backlog
  Value condition;
  std::vector<Slot> slots;
  std::vector<Value> counts;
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

// Its inputs are the selection, each column's value, and the counts of nodes outside the record.
class Records final : public Transducer, public TapeSink {
 public:
  Records(NodeStream& stream, const TransducerSpec& spec);

  void begin_pass(Output& output, Quota& quota, bool shows_lines, OnError on_error);
  void start(const Node& node) override;
  void end(uint32_t depth) override;
  bool takes_results() const override { return waiting_.empty() && shed_share == 0; }
  std::optional<size_t> cell_count() const override { return modes_.size(); }
  void take_cells(uint64_t offset, std::string_view cells) override;

  // The row of the record that is open at this depth, unless it has failed. Cells ask for it.
  Row* row_at(uint32_t depth) const {
    auto at = open_.rbegin();
    while (at != open_.rend() && (*at)->depth > depth) ++at;
    if (at == open_.rend() || (*at)->depth != depth) return nullptr;
    return resolve((*at)->condition).is_false() ? nullptr : *at;
  }
  void hold(Row& row, size_t size) {
    row.held_bytes += size;
    runtime.hold(account, size);
  }

  // Returns whether it must be called again, even if no cell is filled in between.
  bool write_ready();
  bool has_waiting() const { return !waiting_.empty(); }
  const Row& first_waiting() const { return *waiting_.front(); }
  bool is_decided() const;

  double shed_share =
      0;  // of the records, which are skipped at random before their columns are built

 private:
  static constexpr size_t kFewRows = 64, kMostWatched = 16;

  using Mode = RecordsSpec::Mode;
  // A row does not wait to learn whether a second node comes outside its record. Its count is
  // watched instead, if there is room.
  struct Watch {
    bool has(const Value& count) const;

    size_t column;
    bool has_warned = false;
    std::vector<Value> counts = {};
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
  void pack(Row& row, Buffer& out, bool is_follower);
  std::optional<std::string_view> text_of(const Row& row, size_t column);
  bool has_several(const Row& row, size_t column) const;
  bool check_watched(size_t index);

  // These are in backlog.cpp.
  void move_last_to_backlog();
  bool can_follow(Row& leader, Row& row) const;
  bool is_open(Row& row, size_t column) const;
  void warn_of_backlog() const;
  bool write_followers(Row& leader);

  const uint32_t table_;
  std::vector<Mode> modes_;
  std::vector<Watch> watches_;    // one for each count
  std::vector<size_t> branches_;  // the columns that are no cells
  bool has_cells_ = false;
  Output* output_ = nullptr;
  Quota* quota_ = nullptr;
  bool shows_lines_ = false;
  OnError on_error_ = OnError::kError;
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
