// The creeks of one outlet, and their merging: the twin of spex/network/confluence.py.
#pragma once

#include <vector>

#include "results/buffer.hpp"

namespace spex {

class Confluence {
 public:
  // With no creeks, every tag is a message, so that nothing has to wait.
  explicit Confluence(size_t count) : creeks_(count) {}

  // Where the piece with this number goes. Levels beyond the last creek share that one.
  Buffer& piece(uint32_t level, uint64_t number) {
    if (creeks_.empty()) return merged;
    Creek& creek = creeks_[std::min<size_t>(level, creeks_.size() - 1)];
    if (creek.pieces.empty() || creek.pieces.back().number != number) {
      creek.pieces.push_back({number, creek.bytes.size()});
    }
    return creek.bytes;
  }

  // A message has come: no piece with a number below `number` is missing.
  void merge(uint64_t number) {
    while (Creek* const creek = earliest()) {
      const Piece& piece = creek->pieces[creek->next++];
      const size_t end =
          creek->is_drained() ? creek->bytes.size() : creek->pieces[creek->next].begin;
      merged.append(creek->bytes.view().substr(piece.begin, end - piece.begin));
      if (piece.number % 2 == 0) total_delay += (number - piece.number) / 2;
    }
    for (Creek& creek : creeks_) {
      creek.bytes.truncate(0);
      creek.pieces.clear();
      creek.next = 0;
    }
  }

  size_t held_bytes() const {
    size_t total = 0;
    for (const Creek& creek : creeks_)
      total += creek.bytes.size() + creek.pieces.size() * sizeof(Piece);
    return total;
  }

  Buffer merged;
  uint64_t total_delay = 0;

 private:
  struct Piece {
    uint64_t number;
    size_t begin;
  };
  struct Creek {
    bool is_drained() const { return next == pieces.size(); }
    uint64_t next_number() const { return pieces[next].number; }

    Buffer bytes;
    std::vector<Piece> pieces;
    size_t next = 0;
  };

  Creek* earliest() {
    Creek* found = nullptr;
    for (Creek& creek : creeks_) {
      if (!creek.is_drained() && (!found || creek.next_number() < found->next_number()))
        found = &creek;
    }
    return found;
  }

  std::vector<Creek> creeks_;
};

}  // namespace spex
