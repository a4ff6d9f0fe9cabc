#include "tables/batch.hpp"

#include <bit>
#include <charconv>
#include <cmath>
#include <span>
#include <unordered_set>

#include "tables/marks.hpp"
#include "tables/packing.hpp"
#include "tables/values.hpp"
#include "transducers/functions.hpp"

namespace spex {

namespace {

// A converted value.
struct Cell {
  std::string_view text;
  bool is_valid;
  int64_t number;  // or the bits of a float
  Decimal decimal;
};

// The values in one cell that do not convert.
struct Faults {
  struct Site {
    const ColumnType* type = nullptr;
    std::string text;
  };
  size_t count = 0;
  Site first, undecided;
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

// Returns false for a mark that is a fault.
[[gnu::always_inline]] inline bool take_string(std::string_view text, bool trims, Cell& cell) {
  if (is_mark(text)) [[unlikely]] {
    cell.is_valid = false;
    return text == kNil;
  }
  cell.is_valid = text.data();
  cell.text = trims ? without_outer_space(text) : text;
  return true;
}

// Returns false if the text does not convert. Blank text is missing.
bool convert_scalar(const ColumnType& type, std::string_view text, bool trims, Cell& cell) {
  if (!take_string(text, trims || type.kind != ColumnType::kString, cell)) return false;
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
    if (!faults.undecided.type) faults.undecided = {&type, std::string(value)};
  } else if (!faults.count++) {
    faults.first = {&type, std::string(text)};
  }
}

// Puts the fields that lead from `type` to `part` in front of `way`.
bool find_way(const ColumnType& type, const ColumnType* part, std::vector<size_t>& way) {
  for (size_t index = 0; index < type.children.size(); ++index) {
    if (!find_way(type.children[index], part, way)) continue;
    if (type.kind == ColumnType::kStruct) way.insert(way.begin(), index);
    return true;
  }
  return &type == part;
}

std::vector<size_t> way_to(const ColumnType& type, const Faults::Site& place) {
  std::vector<size_t> way;
  find_way(type, place.type, way);
  return way;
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

void append_scalar(ColumnData& column, const ColumnType& type, const Cell& cell,
                   const char* packed_end) {
  if (type.kind == ColumnType::kString) return append_string(column, cell, packed_end);
  append_validity(column, cell.is_valid);
  const int64_t number = cell.is_valid ? cell.number : 0;
  switch (type.kind) {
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

void append_null(ColumnData& column, const ColumnType& type) {
  if (!type.is_nested()) return append_scalar(column, type, Cell{}, nullptr);
  append_validity(column, false);
  if (type.kind != ColumnType::kStruct) return column.ends.push_back(column.ends.back());
  for (size_t index = 0; index < type.children.size(); ++index) {
    append_null(column.children[index], type.children[index]);
  }
}

// Appends the value, or null for a fault.
void read_scalar(ColumnData& column, const ColumnType& type, std::string_view text, bool trims,
                 const char* readable_end, Faults& faults) {
  Cell cell{};
  if (!convert_scalar(type, text, trims, cell)) [[unlikely]] {
    note_fault(type, text, faults);
  }
  append_scalar(column, type, cell, readable_end);
}

// Appends a number or a timestamp in its usual spelling. Returns false for any other text.
[[gnu::always_inline]] inline bool read_usual(ColumnData& column, const ColumnType& type,
                                              std::string_view text) {
  const char* const end = text.data() + text.size();
  if (int64_t time; type.kind == ColumnType::kTimestamp) {
    if (type.format.kind == TimeFormat::kCodes || !read_usual_time(text, time)) return false;
    column.integers.push_back(time);
  } else if (int64_t whole; type.kind == ColumnType::kInt) {
    const std::from_chars_result read = std::from_chars(text.data(), end, whole);
    if (read.ec != std::errc() || read.ptr != end) return false;
    column.integers.push_back(whole);
  } else {
    const double number = type.kind == ColumnType::kFloat ? parse_number(text, false) : NAN;
    if (std::isnan(number)) return false;
    column.floats.push_back(number);
  }
  append_validity(column, true);
  return true;
}

// Takes back the values from `size` on.
void truncate(ColumnData& column, const ColumnType& type, size_t size) {
  for (; column.size > size; --column.size) column.null_count -= !column.valid[column.size - 1];
  const auto shorten = [](auto& items, size_t most) { items.resize(std::min(items.size(), most)); };
  for (Bits* bits : {&column.valid, &column.truths}) {
    shorten(bits->bytes, (size + 7) / 8);
    if (size % 8 && !bits->bytes.empty()) bits->bytes.back() &= (1 << size % 8) - 1;
  }
  shorten(column.integers, size);
  shorten(column.floats, size);
  shorten(column.days, size);
  shorten(column.decimals, size);
  shorten(column.ends, size + 1);
  if (type.kind == ColumnType::kString) column.text.truncate(column.ends.back());
  for (size_t index = 0; index < type.children.size(); ++index) {
    truncate(column.children[index], type.children[index],
             type.kind == ColumnType::kStruct ? size : column.ends.back());
  }
}

// Appends the cell of a nested column while it converts it, with null for each fault.
class NestedReader {
 public:
  NestedReader(std::string_view cell, bool trims, const char* packed_end, Faults& faults)
      : rest_(cell), trims_(trims), packed_end_(packed_end), faults_(faults) {}

  void read_cell(ColumnData& column, const ColumnType& type) {
    if (type.kind != ColumnType::kStruct) return read_items(column, type);
    rest_.data() ? read(column, type, 1) : append_null(column, type);
  }

 private:
  // `number` is that of the innermost item.
  [[gnu::always_inline]] void read(ColumnData& column, const ColumnType& type, size_t number) {
    const std::string_view text = take_item(rest_);
    if (type.kind != ColumnType::kString || is_mark(text)) {
      return read_other(column, type, text, number);
    }
    append_string(column, {trims_ ? without_outer_space(text) : text, true, 0, {}}, packed_end_);
  }

  void read_other(ColumnData& column, const ColumnType& type, std::string_view text,
                  size_t number) {
    if (text == kItemNumber) {
      const std::string digits = std::to_string(number);
      return read_scalar(column, type, digits, trims_, digits.data() + digits.size(), faults_);
    }
    if (is_mark(text)) {
      if (text != kNil) note_fault(type, text, faults_);
      return append_null(column, type);
    }
    if (!type.is_nested()) return read_scalar(column, type, text, trims_, packed_end_, faults_);
    if (type.kind != ColumnType::kStruct) return read_items(column, type);
    append_validity(column, true);
    for (size_t index = 0; index < type.children.size(); ++index) {
      read(column.children[index], type.children[index], number);
    }
  }

  void read_items(ColumnData& column, const ColumnType& type) {
    ColumnData& items = column.children[0];
    if (type.kind == ColumnType::kMap) {
      read_entries(items, type);
    } else {
      for (size_t number = 1; has_item(); ++number) read(items, type.children[0], number);
    }
    append_validity(column, true);
    column.ends.push_back(items.size);
  }

  // An entry without a key, or with that of an earlier one, is a fault and is left out.
  void read_entries(ColumnData& entries, const ColumnType& map) {
    constexpr size_t kFewKeys = 16;
    const ColumnData& keys = entries.children[0];
    const size_t first = entries.size;
    std::unordered_set<std::string> later_keys;
    const auto is_new = [&](size_t last) {
      const size_t few = std::min(last, first + kFewKeys);
      for (size_t index = first; index < few; ++index) {
        if (keys.string(index) == keys.string(last)) return false;
      }
      return last < first + kFewKeys || later_keys.emplace(keys.string(last)).second;
    };
    for (size_t number = 1; has_item(); ++number) {
      const size_t last = entries.size, faults_before = faults_.count;
      read(entries, map.children[0], number);
      if (keys.valid[last] && is_new(last)) continue;
      if (faults_.count == faults_before) {
        note_fault(map, keys.valid[last] ? keys.string(last) : kNoKey, faults_);
      }
      truncate(entries, map.children[0], last);
    }
  }

  bool has_item() {
    if (!rest_.starts_with(kListEnd)) return !rest_.empty();
    take_item(rest_);
    return false;
  }

  std::string_view rest_;
  const bool trims_;
  const char* const packed_end_;
  Faults& faults_;
};

// Appends a cell, with null for each fault.
[[gnu::always_inline]] inline void convert(ColumnData& column, const ColumnType& type,
                                           std::string_view text, bool trims,
                                           const char* packed_end, Faults& faults) {
  if (Cell cell; type.kind == ColumnType::kString && take_string(text, trims, cell)) {
    append_string(column, cell, packed_end);
  } else if (type.is_nested()) {
    NestedReader(text, trims, packed_end, faults).read_cell(column, type);
  } else if (!read_usual(column, type, text)) {
    read_scalar(column, type, text, trims, packed_end, faults);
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

bool ColumnType::is_typed() const {
  return is_nested() ? std::ranges::any_of(children, &ColumnType::is_typed) : kind != kString;
}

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
         std::ranges::any_of(*schemas.at(table), &ColumnType::is_typed, &Heading::type);
}

bool has_fault(std::string_view row, const Conversion& conversion) {
  PackedReader reader(row);
  Faults faults;
  const auto own =
      std::span(*conversion.schemas.at(reader.head().table)).subspan(conversion.place_columns());
  for (const Heading& each : own) {
    ColumnData unused(each);
    convert(unused, each.type, reader.cell(), conversion.trims, reader.end(), faults);
  }
  return faults.count > 0;
}

std::vector<Converted> convert_rows(std::string_view packed, const Conversion& conversion) {
  const OnError on_error = conversion.on_error;
  const size_t first = conversion.place_columns();
  const bool trims = conversion.trims;
  Faults own;
  std::vector<Converted> tables;
  for (const auto& schema : conversion.schemas) {
    tables.push_back({std::make_shared<Batch>(tables.size(), schema)});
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
      const ColumnType& type = schema[index].type;
      convert(batch.columns[index], type, reader.cell(), trims, reader.end(), own);
      if (!own.count && !own.undecided.type) [[likely]] {
        continue;
      }
      if (own.undecided.type) {
        throw FirstNumber{head.table, index - first, own.undecided.text,
                          way_to(type, own.undecided)};
      }
      if (!table.first_fault) {
        table.first_fault = {table.records, head.offset,    head.line,
                             index - first, own.first.text, way_to(type, own.first)};
      }
      faults += std::exchange(own.count, 0);
    }
    table.faulty += on_error == OnError::kNull ? faults : faults > 0;
    if (faults && on_error != OnError::kNull) {
      for (size_t index = first; index < width; ++index) {
        truncate(batch.columns[index], schema[index].type, batch.size());
      }
      if (on_error == OnError::kError) break;
      continue;
    }
    if (first) append_place(batch, head, conversion);
    batch.offsets.push_back(head.offset);
  }
  return tables;
}

}  // namespace spex
