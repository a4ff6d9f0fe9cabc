// `cell`, and the output `rows`. The readable twin is spex/network/rows.py.
#include "tables/rows.hpp"

#include "tables/nil.hpp"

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
      return;
    }
    slot.is_found = true;
    const bool is_null = node.kind == kElement && is_nil(*node.tag);
    if (is_null || node.has_value() || node.is_leaf) {
      const std::string_view whole = is_null ? kNil : node.value();
      is_list_ ? append(*row, whole) : put(*row, slot, whole);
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
    if (is_list_) row.slots[column_].text.push_back('\0');
  }

  const size_t column_ = spec.as<CellSpec>().column;
  const uint32_t levels_ = spec.as<CellSpec>().levels;
  const bool is_list_ = spec.as<CellSpec>().is_list;
  std::vector<Row*> reading_;
};

const Kind kCell("cell", make<Cell>), kRows("rows", make<Rows>);

}  // namespace

void Rows::begin_pass(const Delivery& delivery) {
  if (!delivery.conversion) throw std::invalid_argument("a plan that gives rows needs `tables`");
  writer.reset(delivery, false);
  spilled_bytes = converted_ = 0;
  conversion_ = delivery.conversion.get();
  quota_ = {delivery.max_count.value_or(UINT64_MAX)};
  if (delivery.max_count && conversion_->on_error == OnError::kSkip) quota_.skipping = conversion_;
  tables.clear();
  for (Transducer* each : inputs) {
    if (auto* const table = dynamic_cast<Records*>(each)) tables.push_back(table);
  }
  for (size_t table = 0; table < tables.size(); ++table) {
    tables[table]->begin_pass(*this, quota_, conversion_->needs_lines(table),
                              conversion_->on_error);
  }
}

void Rows::advance() {
  is_pending = false;
  for (Records* table : tables) is_pending |= table->write_ready();
}

std::optional<std::vector<Converted>> Rows::convert_batch() {
  std::vector<Converted> all;
  try {
    all = convert_rows(writer.batch.view(), *conversion_);
  } catch (const FirstNumber&) {
    converted_ = quota_.given;
    return std::nullopt;
  }
  writer.batch.truncate(0);
  for (const Converted& each : all) {
    converted_ += each.batch->size();
    if (each.first_fault && conversion_->on_error == OnError::kError) quota_.limit = 0;
  }
  quota_.given = converted_;
  return all;
}

}  // namespace spex
