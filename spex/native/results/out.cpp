#include "results/out.hpp"

#include "results/verbatim.hpp"
#include "scan/player.hpp"

namespace spex {

namespace {

constexpr uint64_t kLargeResult = 1 << 20;  // Only such a one is written before its end.

struct Record {
  uint64_t offset, line, begin, end, strings_size;
  uint32_t name_size;
  uint16_t kind, is_accepted;
};

const Kind kOut("out", make<Out>);

}  // namespace

void Candidate::hear(Edge& edge) { out_.decide(*this, resolve(edge.source)); }

Out::~Out() {
  while (first_) remove(*first_);
}

void Out::begin_pass(const Delivery& delivery) {
  delivery_ = &delivery;
  tape_is_xml_ = delivery.format != Delivery::kText && stream.network.result_kinds & kParentKinds;
  writer.reset(delivery, tape_is_xml_);
  answer_ = {};
  count_ = delivery.format == Delivery::kCount ? make_fold(runtime, {FoldKind::kCount}) : nullptr;
  totals = delivery.format == Delivery::kTotal
               ? std::make_unique<Totals>(stream, spec, delivery.has_strict_numbers)
               : nullptr;
  written_ = spilled_bytes = 0;
  compact_at_ = kSmallTape;
}

uint64_t Out::results() const {
  if (totals) return totals->nodes();
  const uint64_t decided = count_ ? uint64_t(count_->total.number()) : written_;
  return std::min(decided, delivery_->max_count.value_or(UINT64_MAX));
}

bool Out::has_enough() const {
  return delivery_->max_count && !totals &&
         (results() == *delivery_->max_count || !(answer().is_none() || answer().is_future()));
}

bool Out::is_decided() const {
  for (const Candidate* each = first_; each; each = each->next) {
    if (!each->is_accepted) return false;
  }
  return !answer().is_future() && !waits_to_fold();
}

void Out::start(const Node& node) {
  Value condition = input(0, node);
  if (!stream.network.result_kinds) {
    answer_ = std::move(condition);
  } else if (!condition.is_false()) {
    select(node, condition);
  }
}

void Out::select(const Node& node, const Value& condition) {
  if (count_) {
    count_->add(condition, Value(1.0));
  } else if (totals) {
    totals->add(node, condition);
  } else if ((node.has_value() || node.is_leaf || node.is_whole) && condition.is_true() &&
             !first_ && !writer.is_full()) {
    if (has_enough()) return;
    if (node.kind == kElement && !node.is_leaf) {
      write_element_at_once(node);
    } else {
      writer.is_bare(node.kind) ? writer.bare_line(node.value()) : write_at_once(node);
    }
    ++written_;
  } else if (!has_enough()) {  // A pass may read on, to confirm assumptions.
    add_candidate(node, condition);
  }
}

void Out::write_at_once(const Node& node) {
  if (writer.is_value(node.kind)) {
    writer.prefix(line_if_shown(node));
    return writer.bare_line(node.value());
  }
  Result result{node.kind, node.offset(), line_if_shown(node), node.name->qualified, {}};
  std::string_view xml;
  if (!node.is_leaf) {
    result.extra = node.value();
  } else if (node.kind == kText) {
    scratch_.truncate(0);
    append_escaped_text(scratch_, node.content);
    xml = scratch_.view();
  } else if (tape_is_xml_) {
    scratch_.truncate(0);
    if (node.tag->has_bindings()) append_inherited_declarations(scratch_, *node.tag);
    result.extra = scratch_.view();
    speller_.reset();
    record_whole(node);
    xml = tape.tail.view();
  }
  writer.begin(result);
  do {
    if (node.is_leaf) writer.whole_content(node.content, xml);
  } while (writer.next_part(result));
  tape.tail.truncate(0);
}

void Out::write_element_at_once(const Node& element) {
  scratch_.truncate(0);
  if (tape_is_xml_ && element.tag->has_bindings())
    append_inherited_declarations(scratch_, *element.tag);
  const Result result{kElement, element.offset(), line_if_shown(element), element.name->qualified,
                      scratch_.view()};
  speller_.reset();
  record_whole(element);
  writer.begin(result);
  do {
    writer.content(tape.tail.view());
  } while (writer.next_part(result));
  tape.tail.truncate(0);
}

// Records what the scanner's tape has of an element.
struct Out::Copier {
  Visit meet(StartTag& tag, bool) {
    const std::string_view xml =
        out.tape_is_xml_ ? finder.spelling_of(tag.node()) : std::string_view();
    if (xml.data()) {
      out.speller_.content(out.tape.tail).append(xml);
      return Visit::kPassOver;
    }
    out.record_start_tag(tag);
    return Visit::kEnter;
  }
  void end_element(const Name& name) { out.record_end_tag(name); }
  bool wants_text() const { return true; }
  void text(std::string_view piece, uint64_t) { out.record_text(piece); }
  void comment(std::string_view text, uint64_t) { out.record_leaf(kComment, "", text); }
  void instruction(std::string_view target, std::string_view data, uint64_t) {
    out.record_leaf(kInstruction, target, data);
  }
  Out& out;
  VerbatimFinder finder;
};

void Out::record_whole(const Node& node) {
  if (node.kind == kText) return record_text(node.content);
  if (!node.is_leaf) {
    static constexpr bool kIsStopped = false;
    Copier copier{*this, VerbatimFinder(node.tag->tape())};
    const TapeNode& element = node.tag->node();
    Player(node.tag->tape(), copier, kIsStopped).play(&element, element.end(), false);
    return;
  }
  record_start_tag(*node.tag);
  if (!node.content.empty()) record_text(node.content);
  record_end_tag(*node.name);
}

void Out::add_candidate(const Node& node, const Value& condition) {
  Candidate& candidate = *runtime.make<Candidate>(*this).leak();
  candidate.previous = last_;
  last_ = (last_ ? last_->next : first_) = &candidate;
  ++candidate_count_;
  is_pending = true;

  const std::string_view name = node.name->qualified;
  candidate.kind = node.kind;
  candidate.offset = node.offset();
  candidate.line = line_if_shown(node);
  candidate.name_size = name.size();
  if (node.has_value() || (node.kind == kElement && tape_is_xml_ && node.tag->has_bindings())) {
    scratch_.truncate(0);
    scratch_.append(name);
    node.has_value() ? scratch_.append(node.value())
                     : append_inherited_declarations(scratch_, *node.tag);
    candidate.name_and_extra = runtime.string(scratch_.view());
  } else {
    if (last_name_.is_none() || last_name_.string() != name) last_name_ = runtime.string(name);
    candidate.name_and_extra = last_name_;
  }
  if (!node.has_value()) {
    if (!open_.empty()) speller_.content(tape.tail);  // The parent's ">" is not part of this node.
    speller_.reset();
    candidate.begin = tape.end();
    // A text inside the leaf could be a candidate too, and must share its bytes.
    if (node.is_whole || (node.is_leaf && open_.empty() && !node.state->wakes_text)) {
      record_whole(node);
      candidate.end = tape.end();
    } else {
      candidate.is_open = true;
      candidate.depth = node.depth;
      if (open_.empty()) stream.start_recording(this);
      open_.push_back(&candidate);
      stream.notify_at_end(this, node.depth);
    }
  }
  decide(candidate, condition);
}

void Out::decide(Candidate& candidate, const Value& condition) {
  if (condition.is_future()) {
    candidate.listen(condition);
  } else if (condition.is_false() && candidate.records_begin == candidate.records_end) {
    remove(candidate);
  } else {
    candidate.has_failed = candidate.is_void = condition.is_false();
    candidate.is_accepted = true;
    if (delivery_->unordered && !candidate.is_open) ready_.push_back(&candidate);
  }
}

void Out::end(uint32_t depth) {
  if (open_.empty() || open_.back()->depth != depth) return;
  Candidate& candidate = *open_.back();
  open_.pop_back();
  if (open_.empty()) stream.stop_recording(this);
  candidate.is_open = false;
  candidate.end = tape.end();
  if (delivery_->unordered && candidate.is_accepted) ready_.push_back(&candidate);
}

void Out::record_start_tag(StartTag& tag) {
  if (tape_is_xml_) speller_.start_tag(tape.tail, tag);
}

void Out::record_text(std::string_view piece) {
  tape_is_xml_ ? speller_.text(tape.tail, piece) : tape.tail.append(piece);
}

void Out::record_leaf(NodeKind kind, std::string_view name, std::string_view value) {
  if (tape_is_xml_) speller_.leaf(tape.tail, kind, name, value);
}

void Out::record_end_tag(const Name& name) {
  if (tape_is_xml_) speller_.end_tag(tape.tail, name);
}

void Out::remove(Candidate& candidate) {
  if (candidate.is_open) {
    const auto depth_of = [](const Candidate* each) { return each->depth; };
    open_.erase(std::ranges::lower_bound(open_, candidate.depth, {}, depth_of));
    if (open_.empty()) stream.stop_recording(this);
  }
  (candidate.previous ? candidate.previous->next : first_) = candidate.next;
  (candidate.next ? candidate.next->previous : last_) = candidate.previous;
  if (--candidate_count_ == 0) {
    is_pending = false;
    tape.clear();
    records_.clear();
    compact_at_ = kSmallTape;
  }
  candidate.unlisten_all();
  candidate.release();
}

void Out::advance() {
  if (!first_) return;
  const bool is_due = first_->is_accepted && (!first_->is_open || tape.end() >= kSmallTape / 2);
  if (is_due || delivery_->unordered) write_ready();
  if (tape.tail.size() > compact_at_) compact();
}

void Out::write_ready() {
  while (!has_enough()) {
    Candidate* const next = !delivery_->unordered ? first_ : ready_.empty() ? nullptr : ready_[0];
    if (!next || !next->is_accepted || !(next->is_void || write(*next))) return;
    written_ += !next->is_void;
    if (next->records_begin < next->records_end) {
      load_record(*next);
    } else {
      if (delivery_->unordered) ready_.pop_front();
      remove(*next);
    }
  }
}

// Returns whether the result is finished.
bool Out::write(Candidate& candidate) {
  if (candidate.is_open) {
    const uint64_t enough = writing_ ? kSmallTape / 2 : kLargeResult;
    if (tape.end() - candidate.begin < enough || !writer.has_one_part()) return false;
  }
  const Result result = candidate.result();
  if (!writing_) {
    if (writer.is_full()) return false;
    writer.begin(result);
    writing_ = &candidate;
  }
  const uint64_t end = candidate.is_open ? tape.end() : candidate.end;
  do {
    while (candidate.begin + cursor_ < end) {
      if (writer.is_full() && writer.can_pause()) return false;
      const std::string_view piece = tape.read(candidate.begin + cursor_, end);
      writer.content(piece);
      (writer.has_one_part() ? candidate.begin : cursor_) += piece.size();
    }
    if (candidate.is_open) return false;
    cursor_ = 0;
  } while (writer.next_part(result));
  writing_ = nullptr;
  return true;
}

// Closes the gaps that failed and written candidates left in memory.
void Out::compact() {
  std::vector<Candidate*> in_memory;
  const uint64_t base = tape.spilled(), tape_end = tape.end();
  for (Candidate* each = first_; each; each = each->next) {
    if (each->is_open) each->end = tape_end;
    if (each->end > base) in_memory.push_back(each);
  }
  // The one being written has moved its beginning past those of the candidates inside it.
  if (writing_) std::ranges::stable_sort(in_memory, {}, &Candidate::begin);
  uint64_t covered = base, shift = 0;
  for (Candidate* each : in_memory) {
    if (each->begin > covered) shift += each->begin - std::exchange(covered, each->begin);
    if (each->end > covered) {
      char* const from = tape.tail.data() + (covered - base);
      if (shift) std::memmove(from - shift, from, each->end - covered);
      covered = each->end;
    }
    each->begin -= shift;
    each->end -= shift;
  }
  tape.tail.truncate(covered - shift - base);
  compact_at_ = std::max(kSmallTape, 2 * tape.tail.size() + 32 * candidate_count_);
}

void Out::spill() {
  compact();
  const uint64_t before = tape.spilled() + records_.spilled();
  tape.spill();
  const auto condition_of = [](const Candidate& candidate) {
    return candidate.is_accepted ? Value(true) : resolve(candidate.first_input->source);
  };
  const auto is_movable = [&](const Candidate& candidate) {
    return !candidate.is_open && !(delivery_->unordered && candidate.is_accepted);
  };
  for (Candidate* leader = first_; leader && leader->next;) {
    Candidate& follower = *leader->next;
    const bool leader_has_room =
        leader->records_begin == leader->records_end || leader->records_end == records_.end();
    if (is_movable(*leader) && is_movable(follower) && leader_has_room &&
        follower.records_begin == follower.records_end && !follower.is_void &&
        (follower.is_accepted || condition_of(*leader).is(condition_of(follower)))) {
      spill_record(*leader, follower);
    } else {
      leader = &follower;
    }
  }
  records_.spill();
  spilled_bytes += tape.spilled() + records_.spilled() - before;
}

void Out::spill_record(Candidate& leader, Candidate& follower) {
  if (leader.records_begin == leader.records_end) leader.records_begin = records_.end();
  const std::string_view strings = follower.name_and_extra.string();
  const Record record{follower.offset, follower.line,      follower.begin, follower.end,
                      strings.size(),  follower.name_size, follower.kind,  follower.is_accepted};
  std::memcpy(records_.tail.extend(sizeof record), &record, sizeof record);
  records_.tail.append(strings);
  leader.records_end = records_.end();
  remove(follower);
  if (records_.tail.size() > kLargeResult) records_.spill();
}

void Out::load_record(Candidate& leader) {
  const auto read = [&](size_t size) {
    for (scratch_.truncate(0); scratch_.size() < size;) {
      const uint64_t at = leader.records_begin;
      scratch_.append(records_.read(at + scratch_.size(), at + size));
    }
    leader.records_begin += size;
    return scratch_.view();
  };
  Record record;
  std::memcpy(&record, read(sizeof record).data(), sizeof record);
  leader.kind = NodeKind(record.kind);
  leader.is_void = leader.has_failed && !record.is_accepted;
  leader.offset = record.offset;
  leader.line = record.line;
  leader.begin = record.begin;
  leader.end = record.end;
  leader.name_size = record.name_size;
  leader.name_and_extra = runtime.string(read(record.strings_size));
}

std::optional<Result> Out::blocker(size_t bytes) const {
  const size_t held = tape.end() + records_.end() + candidate_count_ * sizeof(Candidate);
  if (held <= bytes || !first_ || (first_->is_accepted && !first_->is_open)) return std::nullopt;
  if (first_ == writing_ && !first_->next) return std::nullopt;  // It only waits for its reader.
  return (first_->kind == kDocument && first_->next ? first_->next : first_)->result();
}

}  // namespace spex
