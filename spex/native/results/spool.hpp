// An append-only run of bytes whose older part can move to a temporary file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "results/buffer.hpp"
#include "system.hpp"

namespace spex {

class Spool {
 public:
  Spool() = default;
  Spool(const Spool&) = delete;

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
    if (file_) close_file();
  }

  Buffer tail;

 private:
  static constexpr uint64_t kPieceBytes = 256 << 10;

  std::string_view read_file(uint64_t begin, uint64_t end);
  void close_file();

  std::optional<TemporaryFile> file_;
  uint64_t spilled_ = 0, cached_at_ = 0;
  std::string cached_;
};

}  // namespace spex
