// Rows that wait, kept as bytes and then on disk. Only the native engine does this.
//
// A complete row that waits for nothing but what the row before it waits for *follows* that one:
// it is packed, and its open cells will be copied from its leader. So any number of rows can wait
// for a trailer, or for a header's field that never comes.
#include "tables/packing.hpp"
#include "tables/records.hpp"

namespace spex {

namespace {
constexpr size_t kMostInMemory = 4 << 20, kWarningBytes = 32 << 20;
}

void Records::move_last_to_backlog() {
  Row &row = *waiting_.back(), &leader = *waiting_[waiting_.size() - 2];
  if (!can_follow(leader, row)) return;
  scratch_.truncate(0);
  pack(row, scratch_, true);
  if (!leader.followers_end) {
    leader.followers_begin = backlog_.end();
    ++leader_count_;
  }
  append_plain<uint32_t>(backlog_.tail, scratch_.size());
  backlog_.tail.append(scratch_.view());
  leader.followers_end = backlog_.end();
  waiting_.pop_back();
  stop_waiting(row);

  if (backlog_.tail.size() < kMostInMemory) return;
  output_->spilled_bytes += backlog_.tail.size();
  backlog_.spill();
  if (backlog_.end() > kWarningBytes && !std::exchange(has_warned_of_backlog_, true)) {
    warn_of_backlog();
  }
}

bool Records::can_follow(Row& leader, Row& row) const {
  resolve_in_place(row.condition);
  if (row.is_open || leader.is_written || row.followers_end || row.condition.is_false() ||
      !row.condition.is(resolve(leader.condition)) ||
      (leader.followers_end && leader.followers_end != backlog_.end())) {
    return false;
  }
  for (size_t index = 0; index < watches_.size(); ++index) {
    const bool is_shared = resolve(row.counts[index]).is(resolve(leader.counts[index]));
    if (!is_shared && is_open(row, watches_[index].column)) return false;
  }
  return std::ranges::all_of(branches_, [&](size_t column) {
    if (!is_open(row, column)) return true;
    const Value &own = known_of(row, column), &its = known_of(leader, column);
    return own.is(its) || (own.is_string() && its.is_string() && own.string() == its.string());
  });
}

// Whether the column's value, or a count of its nodes, is yet to be known.
bool Records::is_open(Row& row, size_t column) const {
  for (size_t index = 0; index < watches_.size(); ++index) {
    if (watches_[index].column == column && resolve(row.counts[index]).is_future()) return true;
  }
  return known_of(row, column).is_future();
}

void Records::warn_of_backlog() const {
  Row& first = *waiting_.front();
  const auto open = std::ranges::find_if(
      branches_, [&](size_t column) { return known_of(first, column).is_future(); });
  stream.warn("more than 32 MB of rows wait in a temporary file, because " +
              (open == branches_.end() ? "" : "column " + name_of(*open) + " of ") +
              "the record at byte " + std::to_string(first.offset) + " is not yet decided");
}

// Returns whether all the leader's followers are written. It pauses when the batch is full.
bool Records::write_followers(Row& leader) {
  const auto read = [&](size_t size) {
    const uint64_t at = std::exchange(leader.followers_begin, leader.followers_begin + size);
    for (scratch_.truncate(0); scratch_.size() < size;) {
      scratch_.append(backlog_.read(at + scratch_.size(), at + size));
    }
    return PackedReader(scratch_.view());
  };
  Buffer& out = output_->writer.batch;
  while (leader.followers_begin < leader.followers_end && !quota_->is_used_up()) {
    if (output_->writer.is_full()) return false;
    PackedReader row = read(read(sizeof(uint32_t)).plain<uint32_t>());
    const size_t start = out.size();
    const RowHead head = row.head();
    append_row_head(out, head);
    for (size_t column = 0; !row.is_done(); ++column) {
      if (row.skip(kLeadersCell)) {
        append_cell(out, text_of(leader, column));
      } else {
        const std::string_view text = row.cell();
        append_cell(out, text.data() ? std::optional(text) : std::nullopt);
      }
    }
    if (!head.is_shed) quota_->count(out.view().substr(start));
  }
  return true;
}

}  // namespace spex
