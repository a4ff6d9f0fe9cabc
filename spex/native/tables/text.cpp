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

// Any value but a string, as JSON has it but for the quotes around a time.
void append_value(Buffer& out, const ColumnData& column, ColumnType type, size_t row) {
  switch (type) {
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
    default:
      out.append('[');
      for (int32_t item = column.list_ends[row]; item < column.list_ends[row + 1]; ++item) {
        if (item > column.list_ends[row]) out.append(", ");
        append_json_string(out, column.string(item));
      }
      out.append(']');
  }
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
      const ColumnType type = schema[index].type;
      if (index) out.append(separator);
      if (type == ColumnType::kString) {
        const std::string_view text = column.string(row), all = column.text.view();
        const bool is_guarded = guard && is_formula(text);
        guarded += is_guarded;
        if (is_guarded || (has_quoted[index] && needs_quotes(text, separator))) {
          append_field(out, text, separator, is_guarded);
        } else {
          append_value_text(out, text, all.data() + all.size());
        }
      } else if (type == ColumnType::kList) {
        list.truncate(0);
        append_value(list, column, type, row);
        append_field(out, list.view(), separator, false);
      } else if (column.valid[row]) {
        append_value(out, column, type, row);
      }
    }
    if (out.size() == line_start) out.append("\"\"");  // Readers skip an empty line.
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
      const ColumnData& column = batch.columns[index];
      const ColumnType type = schema[index].type;
      const bool is_time = type == ColumnType::kDate || type == ColumnType::kTimestamp;
      out.append(keys[index].view());
      if (!column.valid[row] ||
          (type == ColumnType::kFloat && !std::isfinite(column.floats[row]))) {
        out.append("null");
      } else if (type == ColumnType::kString) {
        append_json_string(out, column.string(row));
      } else {
        if (is_time) out.append('"');
        append_value(out, column, type, row);
        if (is_time) out.append('"');
      }
    }
    out.append("}\n");
  }
}

}  // namespace spex
