// `cell`, and the output `rows`. The readable twin is spex/network/rows.py.
#include "tables/records.hpp"

namespace spex {

namespace {

// A column that is a plain path. A node's record is the one a fixed number of levels above.
class Cell final : public Transducer {
 public:
  using Transducer::Transducer;

  void start(const Node& node) override {
    Row* const row = node.depth < levels_ ? nullptr : records().row_at(node.depth - levels_);
    if (!row) return;
    Slot& slot = row->slots[column_];
    if (slot.is_found && !is_list_) {
      slot.has_several = true;
      if (row->is_written) records().warn_of_several(column_);
      return;
    }
    slot.is_found = true;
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
    spilled_bytes = 0;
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
  bool is_decided() const override { return std::ranges::all_of(tables, &Records::is_decided); }
  bool is_at_rest() const override { return std::ranges::none_of(tables, &Records::has_waiting); }
  bool has_fixed_order() const override { return true; }  // within each table
  uint64_t results() const override {
    uint64_t count = 0;
    for (const Records* table : tables) count += table->written;
    return count;
  }

  std::vector<Records*> tables;
};

const Kind kCell("cell", make<Cell>), kRows("rows", make<Rows>);

}  // namespace

void shed_records(Output& rows, size_t table, double share) {
  dynamic_cast<Rows&>(rows).tables.at(table)->shed_share = share;
}

}  // namespace spex
