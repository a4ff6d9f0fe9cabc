// Typed rows, column by column, in Arrow's layout. The readable twin is spex/network/batches.py.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "results/buffer.hpp"
#include "tables/decimals.hpp"
#include "tables/times.hpp"

namespace spex {

// See spex/output/column_types.py.
struct ColumnType {
  // A list has one child. So has a map, and that is a struct of its key and its value.
  enum Kind { kString, kInt, kFloat, kBool, kDate, kTimestamp, kDecimal, kList, kMap, kStruct };

  bool is_nested() const { return kind >= kList; }
  bool is_typed() const;

  Kind kind = kString;
  int precision = 0, scale = 0;
  std::vector<ColumnType> children = {};
  std::vector<std::string> names = {};  // of a struct's children
  TimeFormat format = {};
};

enum class OnError { kError, kNull, kSkip };

struct Heading {
  std::string name;
  ColumnType type;
};
using Schema = std::vector<Heading>;

struct Bits {
  void append(size_t index, bool bit) {
    if (index % 8 == 0) bytes.push_back(0);
    bytes.back() |= bit << index % 8;
  }
  bool operator[](size_t index) const { return bytes[index / 8] >> index % 8 & 1; }
  std::vector<uint8_t> bytes;
};

// The values of one column. Each type uses only some of the fields.
struct ColumnData {
  explicit ColumnData(const ColumnType& type)
      : children(type.children.begin(), type.children.end()) {}
  explicit ColumnData(const Heading& heading) : ColumnData(heading.type) {}
  size_t byte_count() const;
  std::string_view string(size_t index) const {
    return {text.view().data() + ends[index], size_t(ends[index + 1] - ends[index])};
  }

  Bits valid, truths;
  size_t size = 0, null_count = 0;
  std::vector<int64_t> integers;  // also timestamps
  std::vector<double> floats;
  std::vector<int32_t> days;
  std::vector<Decimal> decimals;
  Buffer text;
  std::vector<int32_t> ends = {0};  // of each string in `text`, or of each list among its items
  std::vector<ColumnData> children;
};

struct Batch {
  Batch(size_t table, std::shared_ptr<const Schema> schema)
      : table(table),
        schema(std::move(schema)),
        columns(this->schema->begin(), this->schema->end()) {}
  size_t size() const { return offsets.size(); }
  size_t byte_count() const;

  const size_t table;
  const std::shared_ptr<const Schema> schema;
  std::vector<ColumnData> columns;
  std::vector<uint64_t> offsets;
};

// A value that does not convert.
struct Fault {
  uint64_t record, offset, line;  // The line is 0 if it is not known.
  size_t column;
  std::string text;
  std::vector<size_t> fields;  // the way from the column down through its structs
};

// A plain number in a column of timestamps that has not decided how to read them.
struct FirstNumber {
  size_t table, column;
  std::string text;
  std::vector<size_t> fields;
};

// How packed rows become batches.
struct Conversion {
  // How many columns at the front of each schema say where a record is.
  size_t place_columns() const { return file.has_value() + shows_lines; }
  // Whether the rows of a table must know their lines, to show them or for a fault.
  bool needs_lines(size_t table) const;

  std::vector<std::shared_ptr<const Schema>> schemas;
  OnError on_error;
  std::optional<std::string> file;
  bool shows_lines, trims;
};

struct Converted {
  std::shared_ptr<Batch> batch;
  uint64_t records = 0, shed = 0, faulty = 0;
  std::optional<Fault> first_fault = {};
};

// One entry for each table. With OnError::kError it stops at the first fault.
// It throws a FirstNumber that it meets.
std::vector<Converted> convert_rows(std::string_view packed, const Conversion& conversion);
// Whether one packed row, which is not shed, has a value that does not convert.
bool has_fault(std::string_view row, const Conversion& conversion);

// These two are in text.cpp. `append_separated` returns how many cells it guarded against formulas.
size_t append_separated(Buffer& out, const Batch& batch, char separator, bool guard);
void append_json_lines(Buffer& out, const Batch& batch);

}  // namespace spex
