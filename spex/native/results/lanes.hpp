// The creeks of one outlet, and their merging: the twin of spex/network/lanes.py.
#pragma once

#include <vector>

#include "results/buffer.hpp"

namespace spex {

class Lanes {
 public:
  // With no lanes, every tag is a message, so that nothing has to wait.
  explicit Lanes(size_t count) : lanes_(count) {}

  // Where the piece with this number goes. Levels beyond the last lane share that one.
  Buffer& piece(uint32_t level, uint64_t number) {
    if (lanes_.empty()) return merged;
    Lane& lane = lanes_[std::min<size_t>(level, lanes_.size() - 1)];
    if (lane.pieces.empty() || lane.pieces.back().number != number) {
      lane.pieces.push_back({number, lane.bytes.size()});
    }
    return lane.bytes;
  }

  // A message has come: no piece with a number below `number` is missing.
  void merge(uint64_t number) {
    while (Lane* const lane = earliest()) {
      const Piece& piece = lane->pieces[lane->next++];
      const size_t end = lane->is_drained() ? lane->bytes.size() : lane->pieces[lane->next].begin;
      merged.append(lane->bytes.view().substr(piece.begin, end - piece.begin));
      if (piece.number % 2 == 0) total_delay += (number - piece.number) / 2;
    }
    for (Lane& lane : lanes_) {
      lane.bytes.truncate(0);
      lane.pieces.clear();
      lane.next = 0;
    }
  }

  size_t held_bytes() const {
    size_t total = 0;
    for (const Lane& lane : lanes_) total += lane.bytes.size() + lane.pieces.size() * sizeof(Piece);
    return total;
  }

  Buffer merged;
  uint64_t total_delay = 0;

 private:
  struct Piece {
    uint64_t number;
    size_t begin;
  };
  struct Lane {
    bool is_drained() const { return next == pieces.size(); }
    uint64_t next_number() const { return pieces[next].number; }

    Buffer bytes;
    std::vector<Piece> pieces;
    size_t next = 0;
  };

  Lane* earliest() {
    Lane* found = nullptr;
    for (Lane& lane : lanes_) {
      if (!lane.is_drained() && (!found || lane.next_number() < found->next_number()))
        found = &lane;
    }
    return found;
  }

  std::vector<Lane> lanes_;
};

}  // namespace spex
