#include "scan/player.hpp"

namespace spex {

namespace {

struct Counter {
  void start_element(StartTag&) { note(false); }
  void end_element(const Name&) { note(false); }
  bool wants_text() const { return true; }
  void text(std::string_view, uint64_t) { note(true); }
  void comment(std::string_view, uint64_t) { note(false); }
  void instruction(std::string_view, std::string_view, uint64_t) { note(false); }

  void note(bool is_text) {
    count += is_after && !(is_text && in_text);
    in_text = is_text;
    is_after |= *latest == stopped_at;
  }

  const uint32_t* stopped_at;
  const uint32_t* const* latest = nullptr;
  bool is_after = false, in_text = false;
  uint64_t count = 0;
};

}  // namespace

uint64_t count_tokens_after(Tape& tape, std::span<const TapeNode> nodes, const uint32_t* latest) {
  static constexpr bool kIsStopped = false;
  Counter counter{latest};
  Player player(tape, counter, kIsStopped);
  counter.latest = &player.latest;
  player.give_text(nodes[0].lead, nodes[0].at);
  player.play(nodes.data(), nodes.data() + nodes.size(), false);
  return counter.count;
}

}  // namespace spex
