// Batches as CSV, TSV and JSON Lines. The readable twin is spex/output/rows.py.
#include "results/blocks.hpp"
#include "results/markup.hpp"
#include "tables/batch.hpp"
#include "tables/packing.hpp"
#include "tables/values.hpp"
#include "transducers/functions.hpp"

namespace spex {

namespace {

bool is_formula(std::string_view text) {
  if (text.empty() || uint8_t(text[0]) > '@' || (text[0] >= '0' && text[0] <= '9')) return false;
  const size_t start = text.find_first_not_of(" \t\r\n");
  if (start == text.npos || !std::strchr("=+-@", text[start])) {
    return text[0] == '\t' || text[0] == '\r';
  }
  if (text[start] == '=' || text[start] == '@' || text.find_first_not_of(" \n") < start)
    return true;
  const std::string_view after_sign = without_outer_space(text).substr(1);
  return !after_sign.empty() && !is_decimal(after_sign);
}

bool needs_quotes(std::string_view text, char separator) {
  const auto has_special = [&](auto block) {
    return any_set((block == separator) | (block == '"') | (block == '\n') | (block == '\r'));
  };
  if (text.size() < kBlockSize) {
    return !text.empty() && has_special(load_short_block(text.data(), text.size()));
  }
  for (size_t at = 0; at < text.size(); at += kBlockSize) {
    if (has_special(load_block(&text[std::min(at, text.size() - kBlockSize)]))) return true;
  }
  return false;
}

void append_field(Buffer& out, std::string_view text, char separator, bool is_guarded) {
  const bool is_quoted = needs_quotes(text, separator);
  if (is_quoted) out.append('"');
  if (is_guarded) out.append('\'');
  for (size_t quote; is_quoted && (quote = text.find('"')) != text.npos;) {
    out.append(text.substr(0, quote + 1));
    out.append('"');
    text.remove_prefix(quote + 1);
  }
  out.append(text);
  if (is_quoted) out.append('"');
}

void append_json_string(Buffer& out, std::string_view text) {
  out.append('"');
  append_escaped_json(out, text);
  out.append('"');
}

void append_json(Buffer& out, const ColumnData& column, const ColumnType& type, size_t row);

// Any value but a string, as JSON has it but for the quotes around a time.
void append_value(Buffer& out, const ColumnData& column, const ColumnType& type, size_t row) {
  switch (type.kind) {
    case ColumnType::kInt:
      return append_int(out, column.integers[row]);
    case ColumnType::kFloat:
      return append_float(out, column.floats[row]);
    case ColumnType::kBool:
      return out.append(column.truths[row] ? "true" : "false");
    case ColumnType::kDate:
      return append_date(out, Moment(column.days[row] * kMicrosecondsPerDay));
    case ColumnType::kTimestamp:
      return append_timestamp(out, Moment(column.integers[row]));
    case ColumnType::kDecimal:
      return append_decimal(out, column.decimals[row], type.scale);
    case ColumnType::kStruct:
      out.append('{');
      for (size_t index = 0; index < type.children.size(); ++index) {
        if (index) out.append(", ");
        append_json_string(out, type.names[index]);
        out.append(": ");
        append_json(out, column.children[index], type.children[index], row);
      }
      return out.append('}');
    case ColumnType::kMap:
      out.append('{');
      for (int32_t item = column.ends[row]; item < column.ends[row + 1]; ++item) {
        const ColumnData& entries = column.children[0];
        if (item > column.ends[row]) out.append(", ");
        append_json_string(out, entries.children[0].string(item));
        out.append(": ");
        append_json(out, entries.children[1], type.children[0].children[1], item);
      }
      return out.append('}');
    default:
      out.append('[');
      for (int32_t item = column.ends[row]; item < column.ends[row + 1]; ++item) {
        if (item > column.ends[row]) out.append(", ");
        append_json(out, column.children[0], type.children[0], item);
      }
      out.append(']');
  }
}

inline void append_json(Buffer& out, const ColumnData& column, const ColumnType& type, size_t row) {
  if (!column.valid[row] ||
      (type.kind == ColumnType::kFloat && !std::isfinite(column.floats[row]))) {
    return out.append("null");
  }
  if (type.kind == ColumnType::kString) return append_json_string(out, column.string(row));
  const bool is_time = type.kind == ColumnType::kDate || type.kind == ColumnType::kTimestamp;
  if (is_time) out.append('"');
  append_value(out, column, type, row);
  if (is_time) out.append('"');
}

}  // namespace

size_t append_separated(Buffer& out, const Batch& batch, char separator, bool guard) {
  const Schema& schema = *batch.schema;
  size_t guarded = 0;
  Buffer list;
  std::vector<char> has_quoted;  // Most columns have no such value, and one sweep shows it.
  for (const ColumnData& column : batch.columns) {
    has_quoted.push_back(needs_quotes(column.text.view(), separator));
  }
  for (size_t row = 0; row < batch.size(); ++row) {
    const size_t line_start = out.size();
    for (size_t index = 0; index < schema.size(); ++index) {
      const ColumnData& column = batch.columns[index];
      const ColumnType& type = schema[index].type;
      if (index) out.append(separator);
      if (type.kind == ColumnType::kString) {
        const std::string_view text = column.string(row), all = column.text.view();
        if (text.empty()) {
          if (column.valid[row]) out.append("\"\"");
          continue;
        }
        const bool is_guarded = guard && is_formula(text);
        guarded += is_guarded;
        if (is_guarded || (has_quoted[index] && needs_quotes(text, separator))) {
          append_field(out, text, separator, is_guarded);
        } else {
          append_value_text(out, text, all.data() + all.size());
        }
      } else if (type.is_nested() && column.valid[row]) {
        list.truncate(0);
        append_value(list, column, type, row);
        append_field(out, list.view(), separator, false);
      } else if (column.valid[row]) {
        append_value(out, column, type, row);
      }
    }
    // Some readers skip an empty line. Only in a column of text would quotes say something else.
    if (out.size() == line_start && schema[0].type.kind != ColumnType::kString) out.append("\"\"");
    out.append('\n');
  }
  return guarded;
}

void append_json_lines(Buffer& out, const Batch& batch) {
  const Schema& schema = *batch.schema;
  std::vector<Buffer> keys(schema.size());
  for (size_t index = 0; index < schema.size(); ++index) {
    if (index) keys[index].append(", ");
    append_json_string(keys[index], schema[index].name);
    keys[index].append(": ");
  }
  for (size_t row = 0; row < batch.size(); ++row) {
    out.append('{');
    for (size_t index = 0; index < schema.size(); ++index) {
      out.append(keys[index].view());
      append_json(out, batch.columns[index], schema[index].type, row);
    }
    out.append("}\n");
  }
}

}  // namespace spex
