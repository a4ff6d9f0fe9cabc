#include "tables/batch.hpp"

#include <bit>
#include <span>

#include "tables/packing.hpp"
#include "tables/values.hpp"
#include "transducers/functions.hpp"

namespace spex {

namespace {

// A cell between its conversion and the decision to keep its row.
struct Cell {
  std::string_view text;
  int64_t number;  // or the bits of a float
  bool is_valid;
};

std::optional<int64_t> to_number(ColumnType type, std::string_view text) {
  switch (type) {
    case ColumnType::kInt:
      return to_int(text);
    case ColumnType::kBool:
      return to_bool(text);
    case ColumnType::kDate:
      return to_days(text);
    case ColumnType::kTimestamp:
      return to_microseconds(text);
    default:
      const std::optional<double> number = to_float(text);
      return number ? std::optional(std::bit_cast<int64_t>(*number)) : std::nullopt;
  }
}

// Returns false if the text does not convert. Blank text is a missing value.
bool convert(ColumnType type, std::string_view text, Cell& cell) {
  cell = {text, 0, type == ColumnType::kList || (type == ColumnType::kString && text.data())};
  if (type == ColumnType::kString || type == ColumnType::kList) return true;
  if ((text = without_outer_space(text)).empty()) return true;
  const std::optional<int64_t> number = to_number(type, text);
  cell.number = number.value_or(0);
  return cell.is_valid = number.has_value();
}

void append_string(ColumnData& column, std::string_view text, const char* packed_end) {
  if (text.data()) append_value_text(column.text, text, packed_end);
  if (column.text.size() > INT32_MAX) throw std::length_error("a batch has 2 GB in one column");
  column.ends.push_back(column.text.size());
}

void append(ColumnData& column, ColumnType type, size_t row, const Cell& cell,
            const char* packed_end) {
  column.valid.append(row, cell.is_valid);
  column.null_count += !cell.is_valid;
  switch (type) {
    case ColumnType::kString:
      return append_string(column, cell.text, packed_end);
    case ColumnType::kList:
      for (std::string_view rest = cell.text; !rest.empty();)
        append_string(column, take_item(rest), packed_end);
      return column.list_ends.push_back(column.ends.size() - 1);
    case ColumnType::kFloat:
      return column.floats.push_back(std::bit_cast<double>(cell.number));
    case ColumnType::kBool:
      return column.truths.append(row, cell.number);
    case ColumnType::kDate:
      return column.days.push_back(cell.number);
    default:
      return column.integers.push_back(cell.number);
  }
}

void append_place(Batch& batch, const RowHead& head, const Conversion& conversion) {
  ColumnData* column = batch.columns.data();
  if (const std::optional<std::string>& file = conversion.file) {
    append(*column++, ColumnType::kString, batch.size(), {*file, 0, true},
           file->data() + file->size());
  }
  if (conversion.shows_lines) {
    append(*column, ColumnType::kInt, batch.size(), {{}, int64_t(head.line), true}, nullptr);
  }
}

}  // namespace

size_t Batch::byte_count() const {
  size_t total = 8 * offsets.size();
  for (const ColumnData& column : columns) {
    total += column.text.size() + 8 * (column.integers.size() + column.floats.size()) +
             4 * (column.days.size() + column.ends.size() + column.list_ends.size()) +
             column.valid.bytes.size() + column.truths.bytes.size();
  }
  return total;
}

bool has_fault(std::string_view row, const Conversion& conversion) {
  PackedReader reader(row);
  Cell cell;
  const auto own =
      std::span(*conversion.schemas.at(reader.head().table)).subspan(conversion.place_columns());
  return !std::ranges::all_of(
      own, [&](const Heading& each) { return convert(each.type, reader.cell(), cell); });
}

std::vector<Converted> convert_rows(std::string_view packed, const Conversion& conversion) {
  const OnError on_error = conversion.on_error;
  const size_t first = conversion.place_columns();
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
    const size_t width = schema.size(), row = batch.size();
    size_t faults = 0;
    for (size_t index = first; index < width; ++index) {
      const std::string_view text = reader.cell();
      if (convert(schema[index].type, text, cells[index])) continue;
      ++faults;
      if (!table.first_fault)
        table.first_fault = {table.records, head.offset, head.line, index - first,
                             std::string(text)};
    }
    table.faulty += on_error == OnError::kNull ? faults : faults > 0;
    if (faults && on_error == OnError::kError) break;
    if (faults && on_error == OnError::kSkip) continue;
    if (first) append_place(batch, head, conversion);
    for (size_t index = first; index < width; ++index) {
      append(batch.columns[index], schema[index].type, row, cells[index], reader.end());
    }
    batch.offsets.push_back(head.offset);
  }
  return tables;
}

}  // namespace spex
