// The scanner's buffer: an unfinished token from before, then a window of new input with its index.
//
// The kernel copies the input while it indexes it. In return a token is never in two pieces, the
// buffer holds only whole, valid characters, a zero byte ends it, and a block may be read beyond
// that. A line ends at each CR, and at each LF that follows no CR.
#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scan/characters.hpp"
#include "scan/kernel.hpp"
#include "scan/options.hpp"

namespace spex {

class Input {
 public:
  Input(const ScanOptions& options, RepairCounts& repairs);
  void reset();

  // Forgets what lies before `keep`, which moves to begin(), and appends up to kSliceBytes.
  void refill(const char* keep, std::string_view slice, bool final);

  const char* begin() const { return begin_; }
  const char* window() const { return window_; }
  const char* end() const { return end_; }
  const WindowIndex& index() const { return index_; }

  // What is wrong with the character after end(), if the slice was cut short there.
  const std::optional<Problem>& bad_character() const { return bad_character_; }
  // The first bytes of the input that are not blank.
  const std::string& opening() const { return opening_; }

  uint64_t offset(const char* at) const {
    const uint64_t position = discarded_ + (at - begin_);
    return growths_.empty() ? position : position - growth_before(position);
  }
  void locate(const char* at, ScanError& error) const;
  // The line of an offset in the buffer. Counting goes on from the offset that was asked for last.
  uint64_t line_at(uint64_t offset) const;

  bool holds_unfinished_character() const { return !unfinished_character_.empty(); }
  // Forgets what lies before `at`, which moves to begin() and has this place from now on.
  void resume(const char* at, uint64_t offset, uint64_t line, uint64_t column);

 private:
  // From this position on, repairs have added so many bytes.
  struct Growth {
    uint64_t position, bytes;
  };
  struct Free {
    void operator()(char* memory) const { std::free(memory); }
  };

  void discard(const char* keep);
  char* begin_for(size_t kept) const;
  void make_room();
  void hold_back_unfinished_character();
  void index_window(const char* source);
  void cut_at_bad_character();
  void repair_window();
  void note_opening();
  uint64_t growth_before(uint64_t position) const;
  uint64_t column_at(const char* at, bool is_later_line) const;
  uint64_t position_of(uint64_t offset) const;

  const ScanOptions& options_;
  RepairCounts& repairs_;
  const Kernel* kernel_ = nullptr;
  std::unique_ptr<char, Free> memory_;
  size_t capacity_ = 0;
  char *begin_ = nullptr, *window_ = nullptr, *end_ = nullptr;
  std::string unfinished_character_, opening_;
  std::optional<Problem> bad_character_;

  uint64_t discarded_ = 0;
  std::vector<Growth> growths_;
  uint64_t line_ = 1, column_ = 1;  // of begin_
  uint64_t line_ends_ = 0;          // in the buffer
  bool is_ascii_ = true;            // all of the buffer
  mutable size_t cursor_ = 0;       // from begin_
  mutable uint64_t cursor_line_ = 1;
  WindowIndex index_;
};

}  // namespace spex
