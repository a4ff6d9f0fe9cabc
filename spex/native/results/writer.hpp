// Formats results into batches: lines as spex/output/lines.py has them, or the fields of matches.
#pragma once

#include <memory>

#include "futures/runtime.hpp"
#include "results/json_record.hpp"
#include "results/markup.hpp"

namespace spex {

struct Conversion;

// As spex.options.Delivery.
struct Delivery {
  enum Format { kMatches, kPlain, kText, kJson, kCount, kTotal, kRecord } format = kMatches;
  std::string terminator = "\n";
  std::optional<std::string> label;
  std::vector<std::string> force_list;
  std::optional<uint64_t> max_count;
  bool unordered = false, line_numbers = false;
  uint64_t max_memory = 1 << 30;
  bool has_strict_numbers = false;               // the plan's, for a total
  std::shared_ptr<const Conversion> conversion;  // for a plan of tables
};

struct Result {
  NodeKind kind;
  uint64_t offset, line;
  std::string_view name;
  // The declarations that an element inherits, or the value of a node that has no content.
  std::string_view extra;
};

std::string_view kind_name(NodeKind kind);

// A result is begun, given its content once for each part (the value, the XML), and so finished.
class Writer {
 public:
  static constexpr size_t kBatchBytes = 1 << 20;

  // The name, the value and the XML of a match follow each other in `batch`.
  struct Match {
    NodeKind kind;
    uint64_t offset, line;
    size_t name_end, value_end, xml_end;
    size_t inherited;  // how many namespace declarations it has brought along
  };

  void reset(const Delivery& delivery, bool content_is_xml);

  bool shows_lines() const { return shows_lines_; }
  // Whether a node of this kind is written as its value and a terminator, by `bare_line`.
  bool is_bare(NodeKind kind) const { return bare_kinds_ & kind; }
  // Whether a node of this kind is written by `prefix` (its label and line) and then `bare_line`.
  bool is_value(NodeKind kind) const { return value_kinds_ & kind; }
  void prefix(uint64_t line);
  void bare_line(std::string_view value) {
    batch.append(value);
    batch.append(delivery_->terminator);
  }

  void begin(const Result& result);
  void content(std::string_view piece);
  // Gives a result all its content at once, where both its text and its XML are at hand.
  void whole_content(std::string_view text, std::string_view xml);
  // Ends a part. If there is another, the content must be given again.
  bool next_part(const Result& result);

  // The settled answer of a query that gives no nodes, in the format "json".
  void answer(const Value& value);

  bool is_full() const { return batch.size() >= full_at; }
  // A match or a record is handed over whole, and another line in as many batches as it takes.
  bool can_pause() const {
    return delivery_->format != Delivery::kMatches && delivery_->format != Delivery::kRecord;
  }
  bool has_one_part() const { return can_pause() && delivery_->format != Delivery::kJson; }

  size_t full_at = kBatchBytes;
  const std::string* query = nullptr;  // of the next result, where there are several
  Buffer batch;
  std::vector<Match> matches;

 private:
  void begin_json(std::string_view kind, std::string_view name);
  void begin_part(const Result& result, bool is_xml);
  void write_record(const Result& result);
  Buffer& unescaped() {
    return delivery_->format == Delivery::kJson     ? scratch_
           : delivery_->format == Delivery::kRecord ? record_
                                                    : batch;
  }
  void flush_unescaped();
  void append_number(uint64_t number);

  const Delivery* delivery_ = nullptr;
  bool content_is_xml_ = false, part_is_xml_ = false, shows_lines_ = false;
  int value_kinds_ = 0, bare_kinds_ = 0;
  size_t to_skip_ = 0;
  TextExtractor extractor_;
  Buffer scratch_;
  Buffer record_;  // the XML or the value of the result in hand, in the format "record"
  JsonRecord json_record_;
};

}  // namespace spex
