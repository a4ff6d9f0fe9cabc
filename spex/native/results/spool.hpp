// An append-only run of bytes whose older part can move to a temporary file.
#pragma once

#include <cstdint>
#include <string>
#include <system_error>

#include "results/buffer.hpp"

namespace spex {

class SpillError : public std::system_error {
 public:
  using std::system_error::system_error;
};

class Spool {
 public:
  Spool() = default;
  Spool(const Spool&) = delete;
  ~Spool() { clear(); }

  // Positions below this are in the file, and `tail` has the rest.
  uint64_t spilled() const { return spilled_; }
  uint64_t end() const { return spilled_ + tail.size(); }

  // A first piece of the range, which lasts until the next call of any member.
  std::string_view read(uint64_t begin, uint64_t end) {
    if (begin < spilled_) return read_file(begin, end);
    return tail.view().substr(begin - spilled_, std::min(end - begin, kPieceBytes));
  }
  void spill();
  void clear() {
    tail.truncate(0);
    if (file_ >= 0) close_file();
  }

  Buffer tail;

 private:
  static constexpr uint64_t kPieceBytes = 256 << 10;

  std::string_view read_file(uint64_t begin, uint64_t end);
  void close_file();

  int file_ = -1;
  uint64_t spilled_ = 0, cached_at_ = 0;
  std::string cached_, folder_;
};

}  // namespace spex
