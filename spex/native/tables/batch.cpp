#include "tables/batch.hpp"

#include <bit>
#include <span>

#include "tables/nil.hpp"
#include "tables/packing.hpp"
#include "tables/values.hpp"
#include "transducers/functions.hpp"

namespace spex {

namespace {

// A cell between its conversion and the decision to keep its row.
struct Cell {
  std::string_view text;  // of a list with faults, it is still all items
  bool is_valid;
  int64_t number;  // or the bits of a float
  Decimal decimal;
};

// The values in one cell that do not convert.
struct Faults {
  size_t count = 0;
  std::string_view first, undecided;
};

std::optional<int64_t> to_number(const ColumnType& type, std::string_view text) {
  switch (type.kind) {
    case ColumnType::kInt:
      return to_int(text);
    case ColumnType::kBool:
      return to_bool(text);
    case ColumnType::kFloat: {
      const std::optional<double> number = to_float(text);
      return number ? std::optional(std::bit_cast<int64_t>(*number)) : std::nullopt;
    }
    default:
      const std::optional<WrittenTime> time = read_time(text, type.format);
      if (!time) return std::nullopt;
      return type.kind == ColumnType::kDate ? time->day() : time->microseconds();
  }
}

[[gnu::always_inline]] inline void take_string(std::string_view text, bool trims, Cell& cell) {
  const bool is_nil = text.size() == kNil.size() && text[0] == kNil[0] && text == kNil;
  cell.is_valid = text.data() && !is_nil;
  cell.text = trims ? without_outer_space(text) : text;
}

// Of any type but a list. Returns false if the text does not convert. Blank text is missing.
bool convert_scalar(const ColumnType& type, std::string_view text, bool trims, Cell& cell) {
  take_string(text, trims || type.kind != ColumnType::kString, cell);
  text = cell.text;
  if (type.kind == ColumnType::kString || !(cell.is_valid &= !text.empty())) return true;
  if (type.kind == ColumnType::kDecimal) {
    const std::optional<Decimal> number = to_decimal(text, type.precision, type.scale);
    cell.decimal = number.value_or(Decimal{});
    return cell.is_valid = number.has_value();
  }
  const std::optional<int64_t> number = to_number(type, text);
  cell.number = number.value_or(0);
  return cell.is_valid = number.has_value();
}

void note_fault(const ColumnType& type, std::string_view text, Faults& faults) {
  const std::string_view value = without_outer_space(text);
  if (type.kind == ColumnType::kTimestamp && type.format.kind == TimeFormat::kUndecided &&
      is_plain_number(value)) {
    if (faults.undecided.empty()) faults.undecided = value;
  } else if (!faults.count++) {
    faults.first = text;
  }
}

// Returns false if it has noted anything in `faults`. The items of a list are only checked.
bool convert(const ColumnType& type, std::string_view text, bool trims, Cell& cell,
             Faults& faults) {
  if (type.kind != ColumnType::kList) {
    if (convert_scalar(type, text, trims, cell)) return true;
    note_fault(type, text, faults);
    return false;
  }
  bool is_good = true;
  for (std::string_view rest = type.can_fail() ? text : ""; !rest.empty();) {
    is_good &= convert(type.children[0], take_item(rest), trims, cell, faults);
  }
  cell.text = text;
  cell.is_valid = true;
  return is_good;
}

[[gnu::always_inline]] inline void append_validity(ColumnData& column, bool is_valid) {
  column.valid.append(column.size++, is_valid);
  column.null_count += !is_valid;
}

[[gnu::always_inline]] inline void append_string(ColumnData& column, const Cell& cell,
                                                 const char* packed_end) {
  append_validity(column, cell.is_valid);
  if (cell.is_valid) append_value_text(column.text, cell.text, packed_end);
  if (column.text.size() > INT32_MAX) throw std::length_error("a batch has 2 GB in one column");
  column.ends.push_back(column.text.size());
}

void append(ColumnData& column, const ColumnType& type, const Cell& cell, bool trims,
            const char* packed_end) {
  if (type.kind == ColumnType::kString) return append_string(column, cell, packed_end);
  append_validity(column, cell.is_valid);
  const int64_t number = cell.is_valid ? cell.number : 0;
  switch (type.kind) {
    case ColumnType::kList: {
      Cell item{};
      for (std::string_view rest = cell.text; !rest.empty();) {
        if (type.children[0].kind == ColumnType::kString) {
          take_string(take_item(rest), trims, item);
          append_string(column.children[0], item, packed_end);
          continue;
        }
        convert_scalar(type.children[0], take_item(rest), trims, item);
        append(column.children[0], type.children[0], item, trims, packed_end);
      }
      return column.ends.push_back(column.children[0].size);
    }
    case ColumnType::kFloat:
      return column.floats.push_back(std::bit_cast<double>(number));
    case ColumnType::kBool:
      return column.truths.append(column.size - 1, number);
    case ColumnType::kDate:
      return column.days.push_back(number);
    case ColumnType::kDecimal:
      return column.decimals.push_back(cell.is_valid ? cell.decimal : Decimal{});
    default:
      return column.integers.push_back(number);
  }
}

void append_place(Batch& batch, const RowHead& head, const Conversion& conversion) {
  ColumnData* column = batch.columns.data();
  if (const std::optional<std::string>& file = conversion.file) {
    append_string(*column++, {*file, true, 0, {}}, file->data() + file->size());
  }
  if (conversion.shows_lines) {
    append_validity(*column, true);
    column->integers.push_back(head.line);
  }
}

}  // namespace

size_t ColumnData::byte_count() const {
  size_t total = text.size() + 16 * decimals.size() + 8 * (integers.size() + floats.size()) +
                 4 * (days.size() + ends.size()) + valid.bytes.size() + truths.bytes.size();
  for (const ColumnData& child : children) total += child.byte_count();
  return total;
}

size_t Batch::byte_count() const {
  size_t total = 8 * offsets.size();
  for (const ColumnData& column : columns) total += column.byte_count();
  return total;
}

bool Conversion::needs_lines(size_t table) const {
  return shows_lines ||
         std::ranges::any_of(*schemas.at(table), &ColumnType::can_fail, &Heading::type);
}

bool has_fault(std::string_view row, const Conversion& conversion) {
  PackedReader reader(row);
  Cell cell;
  Faults faults;
  const auto own =
      std::span(*conversion.schemas.at(reader.head().table)).subspan(conversion.place_columns());
  for (const Heading& each : own) convert(each.type, reader.cell(), false, cell, faults);
  return faults.count > 0;
}

std::vector<Converted> convert_rows(std::string_view packed, const Conversion& conversion) {
  const OnError on_error = conversion.on_error;
  const size_t first = conversion.place_columns();
  const bool trims = conversion.trims;
  Faults own;
  std::vector<Converted> tables;
  std::vector<Cell> cells;
  for (const auto& schema : conversion.schemas) {
    tables.push_back({std::make_shared<Batch>(tables.size(), schema)});
    cells.resize(std::max(cells.size(), schema->size()));
  }
  for (PackedReader reader(packed); !reader.is_done();) {
    const RowHead head = reader.head();
    Converted& table = tables.at(head.table);
    ++table.records;
    if (head.is_shed) {
      ++table.shed;
      continue;
    }
    Batch& batch = *table.batch;
    const Schema& schema = *batch.schema;
    const size_t width = schema.size();
    size_t faults = 0;
    for (size_t index = first; index < width; ++index) {
      const std::string_view text = reader.cell();
      if (schema[index].type.kind == ColumnType::kString) [[likely]] {
        take_string(text, trims, cells[index]);
        continue;
      }
      if (convert(schema[index].type, text, trims, cells[index], own)) continue;
      if (!own.undecided.empty()) {
        throw FirstNumber{head.table, index - first, std::string(own.undecided)};
      }
      faults += std::exchange(own.count, 0);
      if (!table.first_fault)
        table.first_fault = {table.records, head.offset, head.line, index - first,
                             std::string(own.first)};
    }
    table.faulty += on_error == OnError::kNull ? faults : faults > 0;
    if (faults && on_error == OnError::kError) break;
    if (faults && on_error == OnError::kSkip) continue;
    if (first) append_place(batch, head, conversion);
    for (size_t index = first; index < width; ++index) {
      if (schema[index].type.kind == ColumnType::kString) [[likely]] {
        append_string(batch.columns[index], cells[index], reader.end());
      } else {
        append(batch.columns[index], schema[index].type, cells[index], trims, reader.end());
      }
    }
    batch.offsets.push_back(head.offset);
  }
  return tables;
}

}  // namespace spex
