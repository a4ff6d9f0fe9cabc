#include "scan/input.hpp"

#include <algorithm>
#include <new>
#include <utility>

namespace spex {
namespace {

constexpr size_t kPadding = 2 * kBlockBytes;
constexpr size_t kUsualCapacity = kMaxWindowBytes + kSliceBytes;
constexpr size_t kOpeningBytes = 16;

std::string_view between(const char* begin, const char* end) {
  return {begin, static_cast<size_t>(end - begin)};
}

// The first byte, and the continuation bytes that it claims.
std::string describe_sequence(std::string_view text) {
  const size_t claimed = std::min(announced_length(text[0]), text.size());
  std::string described;
  for (size_t i = 0; i == 0 || (i < claimed && is_continuation(text[i])); ++i) {
    described.append(i ? " 0x" : "0x").append(hexadecimal(static_cast<uint8_t>(text[i]), 2));
  }
  return described;
}

}  // namespace

Input::Input(const ScanOptions& options, RepairCounts& repairs)
    : options_(options), repairs_(repairs) {
  reset();
}

void Input::reset() {
  kernel_ = options_.kernel ? options_.kernel : &default_kernel();
  end_ = begin_;
  make_room();
  begin_[-1] = ' ';
  unfinished_character_.clear();
  opening_.clear();
  bad_character_.reset();
  growths_.clear();
  discarded_ = line_ends_ = cursor_ = 0;
  line_ = column_ = cursor_line_ = 1;
  is_ascii_ = true;
}

void Input::refill(const char* keep, std::string_view slice, bool final) {
  if (keep != begin_) discard(keep);
  make_room();
  end_ = std::copy(unfinished_character_.begin(), unfinished_character_.end(), window_);
  const char* source = window_;
  // The kernel copies the middle. A character that is held back moves the end a little.
  if (constexpr size_t kEdge = 2 * kBlockBytes; end_ == window_ && slice.size() > 2 * kEdge) {
    source = slice.data();
    end_ += slice.size();
    std::memcpy(window_, source, kEdge);
    std::memcpy(end_ - kEdge, source + slice.size() - kEdge, kEdge);
  } else {
    end_ = std::copy(slice.begin(), slice.end(), end_);
  }
  unfinished_character_.clear();
  if (!final) hold_back_unfinished_character();
  index_window(source);
  if (!index_.is_valid) {
    options_.recover ? repair_window() : cut_at_bad_character();
    index_window(window_);
  }
  *end_ = 0;
  line_ends_ += index_.line_ends;
  is_ascii_ &= index_.is_ascii;
  if (opening_.size() < kOpeningBytes) note_opening();
}

void Input::discard(const char* keep) {
  const size_t kept = end_ - keep;
  const bool is_after_return = keep[-1] == '\r';
  const uint64_t kept_line_ends = kept ? kernel_->count_line_ends(keep, kept) : 0;
  column_ = column_at(keep, line_ends_ > kept_line_ends);
  cursor_line_ = line_ += line_ends_ - kept_line_ends;
  cursor_ = 0;
  line_ends_ = kept_line_ends;
  is_ascii_ = is_ascii_ || count_characters(between(keep, end_)) == kept;
  discarded_ += keep - begin_;
  if (growths_.size() > 1) {
    const auto later = std::ranges::upper_bound(growths_, discarded_, {}, &Growth::position);
    if (later != growths_.begin()) growths_.erase(growths_.begin(), later - 1);
  }
  begin_ = static_cast<char*>(std::memmove(begin_for(kept), keep, kept));
  end_ = begin_ + kept;
  std::fill_n(begin_ - 3, 3, ' ');
  if (is_after_return) begin_[-1] = '\r';
}

void Input::resume(const char* at, uint64_t offset, uint64_t line, uint64_t column) {
  discard(at);
  window_ = end_;
  const uint64_t earlier_growth = growth_before(discarded_);
  std::erase_if(growths_, [&](const Growth& each) { return each.position <= discarded_; });
  for (Growth& each : growths_) {
    each = {each.position - discarded_ + offset, each.bytes - earlier_growth};
  }
  discarded_ = offset;
  line_ = cursor_line_ = line;
  column_ = column;
}

// Where the buffer must begin for the window to start a cache line after `kept` bytes.
char* Input::begin_for(size_t kept) const {
  char* const latest = memory_.get() + kPadding;
  return latest - (reinterpret_cast<uintptr_t>(latest) + kept) % kBlockBytes;
}

// Grows for a huge token, and shrinks after it. realloc can do both without a second copy.
void Input::make_room() {
  const size_t kept = end_ - begin_;
  const size_t needed = kept + kMaxWindowBytes;
  if (needed > capacity_ || capacity_ > 16 * needed) {
    const size_t capacity = std::max(kUsualCapacity, kept + needed);
    const bool is_new = !memory_;
    const size_t margin = is_new ? kPadding : begin_ - memory_.get();
    auto* memory = static_cast<char*>(std::realloc(memory_.get(), capacity + 2 * kPadding));
    if (!memory) throw std::bad_alloc();
    static_cast<void>(memory_.release());
    memory_.reset(memory);
    capacity_ = capacity;
    begin_ = is_new ? std::fill_n(memory, margin, ' ') : memory + margin;
  }
  window_ = end_ = begin_ + kept;
}

void Input::hold_back_unfinished_character() {
  for (char* first = end_; first != window_ && end_ - first < 3;) {
    if (is_continuation(*--first)) continue;
    if (announced_length(*first) > static_cast<size_t>(end_ - first)) {
      unfinished_character_.assign(first, end_);
      end_ = first;
    }
    return;
  }
}

void Input::index_window(const char* source) {
  std::fill_n(end_, kPadding, ' ');
  const bool expects_returns = index_.has_carriage_return;
  kernel_->index(window_, source, end_ - window_, index_);
  if (window_[-1] == '\r' || index_.has_carriage_return > expects_returns) {
    index_.line_ends = kernel_->count_line_ends(window_, end_ - window_);
  }
}

void Input::cut_at_bad_character() {
  for (char* at = window_; at != end_;) {
    const std::string_view rest(at, end_ - at);
    const auto [code, length] = decode_utf8(rest);
    if (length == 0 || !is_character(code)) {
      bad_character_ = length == 0 ? Problem{"encoding", at, {describe_sequence(rest)}}
                                   : Problem{"character", at, {hexadecimal(code, 4)}};
      end_ = at;
      return;
    }
    at += length;
  }
}

void Input::repair_window() {
  const std::string original(window_, end_);
  end_ = window_;
  for (std::string_view rest = original; !rest.empty();) {
    if (rest[0] >= ' ' && rest[0] <= '~') {
      *end_++ = rest[0];
      rest.remove_prefix(1);
      continue;
    }
    const auto [code, length] = decode_utf8(rest);
    const size_t taken = std::max<size_t>(length, 1);
    if (length != 0 && is_character(code)) {
      end_ = std::copy_n(rest.data(), length, end_);
    } else {
      repairs_.add(length == 0 ? Repair::kEncoding : Repair::kCharacter);
      const char* const start = end_;
      end_ = encode_utf8(length == 0 ? from_windows_1252(rest[0]) : kReplacementCharacter, end_);
      const uint64_t earlier = growths_.empty() ? 0 : growths_.back().bytes;
      growths_.push_back({discarded_ + (end_ - begin_), earlier + (end_ - start) - taken});
    }
    rest.remove_prefix(taken);
  }
}

void Input::note_opening() {
  std::string_view text(window_, end_ - window_);
  while (opening_.empty() && !text.empty()) {
    const size_t skipped = text.starts_with("\xEF\xBB\xBF") ? 3 : is_blank(text[0]);
    if (skipped == 0) break;
    text.remove_prefix(skipped);
  }
  opening_.append(text.substr(0, kOpeningBytes - opening_.size()));
}

uint64_t Input::growth_before(uint64_t position) const {
  const auto later = std::ranges::upper_bound(growths_, position, {}, &Growth::position);
  return later == growths_.begin() ? 0 : later[-1].bytes;
}

uint64_t Input::position_of(uint64_t offset) const {
  const auto offset_of = [](const Growth& each) { return each.position - each.bytes; };
  const auto later = std::ranges::upper_bound(growths_, offset, {}, offset_of);
  return later == growths_.begin() ? offset : offset + later[-1].bytes;
}

uint64_t Input::column_at(const char* at, bool is_later_line) const {
  std::string_view line = between(begin_, at);
  if (is_later_line || line.starts_with('\n')) line = last_line(line);
  return (is_later_line ? 1 : column_) + (is_ascii_ ? line.size() : count_characters(line));
}

void Input::locate(const char* at, ScanError& error) const {
  const uint64_t line_ends = kernel_->count_line_ends(begin_, at - begin_);
  error.line = line_ + line_ends;
  error.column = column_at(at, line_ends > 0);
  error.offset = offset(at);
}

uint64_t Input::line_at(uint64_t offset) const {
  const size_t to = (growths_.empty() ? offset : position_of(offset)) - discarded_;
  const size_t from = std::exchange(cursor_, to);
  if (to < from) return cursor_line_ -= kernel_->count_line_ends(begin_ + to, from - to);
  return cursor_line_ += kernel_->count_line_ends(begin_ + from, to - from);
}

}  // namespace spex
