// `out`: holds candidates until they are decided and complete, and writes them in order.
//
// The content of all candidates lies on one tape, so nested ones share their bytes. The tape is
// emptied when nothing waits, compacted when it has doubled, and spilled when memory is short.
// Neighbours that are accepted or wait for one condition then spill too, as records that follow
// the first of them.
#pragma once

#include <deque>

#include "programs/sink.hpp"
#include "results/output.hpp"
#include "results/totals.hpp"

namespace spex {

class Out;

class Candidate final : public Listener {
 public:
  Candidate(Runtime& runtime, Out& out) : Listener(runtime), out_(out) {}
  void hear(Edge& edge) override;

  Result result() const {
    const std::string_view strings = name_and_extra.string();
    return {kind, offset, line, strings.substr(0, name_size), strings.substr(name_size)};
  }

  NodeKind kind = kDocument;
  bool is_accepted = false, is_open = false;
  // A candidate that fails while it leads records counts as accepted, for the sake of those.
  bool has_failed = false, is_void = false;
  uint32_t depth = 0, name_size = 0;
  uint64_t offset = 0, line = 0;
  Value name_and_extra;
  uint64_t begin = 0, end = 0;                  // on the tape
  uint64_t records_begin = 0, records_end = 0;  // of the spilled results that follow it
  Candidate *previous = nullptr, *next = nullptr;

 private:
  Out& out_;
};

class Out final : public Output, public TapeSink, Recorder {
 public:
  using Output::Output;
  ~Out() override;

  void begin_pass(const Delivery& delivery) override;
  void start(const Node& node) override;
  void end(uint32_t depth) override;
  Content content_taken() const override {
    return count_ ? kNoContent : totals || !tape_is_xml_ ? kStringValue : kMarkup;
  }
  void take(const Node& node, std::span<Value>) override { select(node, Value(true)); }
  void decide(Candidate& candidate, const Value& condition);

  void advance() override;
  void spill() override;

  bool is_at_rest() const override { return !first_ && !waits_to_fold(); }
  bool has_fixed_order() const override { return count_ || totals || !delivery_->unordered; }
  bool is_decided() const override;
  bool has_enough() const override;
  Value answer() const override { return resolve(answer_); }
  uint64_t results() const override;
  std::optional<Result> blocker(size_t bytes) const override;

  std::unique_ptr<Totals> totals;  // in the format "total"

 private:
  static constexpr size_t kSmallTape = 256 << 10;

  void record_start_tag(StartTag& tag) override;
  void record_end_tag(const Name& name) override;
  void record_text(std::string_view piece) override;
  void record_leaf(NodeKind kind, std::string_view name, std::string_view value) override;

  bool waits_to_fold() const {
    return (count_ && count_->first_input) || (totals && !totals->is_at_rest());
  }

  struct Copier;

  void select(const Node& node, const Value& condition);
  void write_at_once(const Node& node);
  void write_element_at_once(const Node& element);
  void record_whole(const Node& node);
  void add_candidate(const Node& node, const Value& condition);
  void remove(Candidate& candidate);
  void write_ready();
  bool write(Candidate& candidate);
  void compact();
  void spill_record(Candidate& leader, Candidate& follower);
  void load_record(Candidate& leader);

  const Delivery* delivery_ = nullptr;
  Value answer_;     // of a query that is no node-set
  Ref<Fold> count_;  // in the format "count"
  uint64_t written_ = 0;

  Candidate *first_ = nullptr, *last_ = nullptr;  // The list holds a reference to each.
  size_t candidate_count_ = 0;
  std::vector<Candidate*> open_;
  std::deque<Candidate*> ready_;  // without document order: the accepted and complete ones
  Candidate* writing_ = nullptr;
  uint64_t cursor_ = 0;  // within the content of that one

  Spool records_;
  bool tape_is_xml_ = false;
  Speller speller_;
  size_t compact_at_ = 0;
  Buffer scratch_;
  Value last_name_;  // which successive candidates share
};

}  // namespace spex
