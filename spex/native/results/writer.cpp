#include "results/writer.hpp"

#include <charconv>

#include "transducers/functions.hpp"

namespace spex {

std::string_view kind_name(NodeKind kind) {
  static constexpr std::string_view kNames[] = {
      "document", "element", "attribute", "text", "comment", "processing-instruction", "namespace"};
  return kNames[std::countr_zero(unsigned(kind))];
}

void Writer::reset(const Delivery& delivery, bool content_is_xml) {
  delivery_ = &delivery;
  content_is_xml_ = content_is_xml;
  shows_lines_ = delivery.line_numbers || delivery.format == Delivery::kMatches ||
                 delivery.format == Delivery::kJson;
  value_kinds_ = delivery.format == Delivery::kText    ? ~0
                 : delivery.format == Delivery::kPlain ? kAttribute | kText | kNamespace
                                                       : 0;
  bare_kinds_ = delivery.label || shows_lines_ ? 0 : value_kinds_;
  extractor_ = {};
  full_at = kBatchBytes;
  batch.truncate(0);
  record_.truncate(0);
  matches.clear();
}

void Writer::begin(const Result& result) {
  if (delivery_->format == Delivery::kRecord) {
    const bool is_parent = result.kind & kParentKinds;  // It leaves out what it inherits.
    return begin_part(is_parent ? Result{result.kind, 0, 0, {}, {}} : result, is_parent);
  }
  if (delivery_->format == Delivery::kMatches) {
    batch.append(result.name);
    const size_t quotes = result.kind == kElement ? std::ranges::count(result.extra, '"') : 0;
    matches.push_back({result.kind, result.offset, result.line, batch.size(), 0, 0, quotes / 2});
  } else if (delivery_->format == Delivery::kJson) {
    begin_json(kind_name(result.kind), result.name);
  } else {
    prefix(result.line);
  }
  const bool is_markup = result.kind & (kParentKinds | kComment | kInstruction);
  begin_part(result, delivery_->format == Delivery::kPlain && is_markup);
}

void Writer::prefix(uint64_t line) {
  if (delivery_->label) {
    batch.append(*delivery_->label);
    batch.append(':');
  }
  if (shows_lines_) {
    append_number(line);
    batch.append(':');
  }
}

// Writes a result's JSON up to the opening quote of its value.
void Writer::begin_json(std::string_view kind, std::string_view name) {
  const auto add_field = [&](std::string_view opening, std::string_view text) {
    batch.append(opening);
    append_escaped_json(batch, text);
    batch.append("\", ");
  };
  batch.append('{');
  if (delivery_->label) add_field("\"file\": \"", *delivery_->label);
  if (query) add_field("\"query\": \"", *query);
  batch.append("\"kind\": \"");
  batch.append(kind);
  batch.append("\", \"name\": \"");
  append_escaped_json(batch, name);
  batch.append("\", \"value\": \"");
}

void Writer::answer(const Value& value) {
  if (value.is_string()) {
    begin_json("string", "");
    append_escaped_json(batch, value.string());
  } else if (value.is_number()) {
    begin_json("number", "");
    batch.append(format_number(value.number()));
  } else {
    begin_json("boolean", "");
    batch.append(value.is_true() ? "true" : "false");
  }
  batch.append("\", \"offset\": null, \"line\": null}");
  batch.append(delivery_->terminator);
}

void Writer::begin_part(const Result& result, bool is_xml) {
  part_is_xml_ = is_xml;
  to_skip_ = 0;
  Buffer& out = unescaped();
  if (!(result.kind & (kParentKinds | kText))) {
    is_xml ? append_leaf(out, result.kind, result.name, result.extra) : out.append(result.extra);
  } else if (is_xml && !result.extra.empty()) {
    out.append('<');
    out.append(result.name);
    out.append(result.extra);
    to_skip_ = 1 + result.name.size();
  }
  flush_unescaped();
}

void Writer::content(std::string_view piece) {
  const size_t skipped = std::min(to_skip_, piece.size());
  to_skip_ -= skipped;
  piece.remove_prefix(skipped);
  if (part_is_xml_ == content_is_xml_) {
    unescaped().append(piece);
  } else if (part_is_xml_) {
    append_escaped_text(unescaped(), piece);
  } else {
    extractor_.feed(piece, unescaped());
  }
  flush_unescaped();
}

void Writer::whole_content(std::string_view text, std::string_view xml) {
  unescaped().append(part_is_xml_ ? xml.substr(to_skip_) : text);
  flush_unescaped();
}

void Writer::flush_unescaped() {
  if (scratch_.size() == 0) return;
  append_escaped_json(batch, scratch_.view());
  scratch_.truncate(0);
}

void Writer::append_number(uint64_t number) {
  constexpr size_t kMostDigits = 20;
  char* const digits = batch.extend(kMostDigits);
  batch.truncate(std::to_chars(digits, digits + kMostDigits, number).ptr - batch.data());
}

void Writer::write_record(const Result& result) {
  const bool has_place = delivery_->label || shows_lines_;
  if (has_place) batch.append('{');
  if (delivery_->label) {
    batch.append("\"file\": ");
    append_json_string(batch, *delivery_->label);
    batch.append(", ");
  }
  if (shows_lines_) {
    batch.append("\"line\": ");
    append_number(result.line);
    batch.append(", ");
  }
  if (has_place) batch.append("\"record\": ");
  if (part_is_xml_) {
    json_record_.write(batch, record_.view(), result.kind == kDocument, delivery_->force_list);
  } else {
    append_json_string(batch, record_.view());
  }
  if (has_place) batch.append('}');
  record_.truncate(0);
}

bool Writer::next_part(const Result& result) {
  if (delivery_->format == Delivery::kMatches) {
    (part_is_xml_ ? matches.back().xml_end : matches.back().value_end) = batch.size();
    if (part_is_xml_) return false;
    begin_part(result, true);
    return true;
  }
  if (delivery_->format == Delivery::kJson) {
    batch.append('"');
    if (!part_is_xml_) {
      batch.append(", \"offset\": ");
      append_number(result.offset);
      batch.append(", \"line\": ");
      append_number(result.line);
    }
    if (!part_is_xml_ && result.kind == kElement) {
      batch.append(", \"xml\": \"");
      begin_part(result, true);
      return true;
    }
    batch.append('}');
  } else if (delivery_->format == Delivery::kRecord) {
    write_record(result);
  }
  batch.append(delivery_->terminator);
  return false;
}

}  // namespace spex
