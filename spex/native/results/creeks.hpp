// `creeks`: copies the stream to outlets, through the operators of each. The twin of
// spex/network/creeks.py, where the parameters are described.
#pragma once

#include <deque>
#include <unordered_map>

#include "futures/exact_sum.hpp"
#include "results/lanes.hpp"
#include "results/output.hpp"

namespace spex {

class Creeks final : public Output, Recorder {
 public:
  struct Group {
    std::optional<std::string> key;
    double count = 0, extreme = NAN;
    ExactSum sum;
  };
  struct Operator {
    enum Role { kSelect, kMark, kCount, kSum, kMin, kMax, kAvg } role;
    std::string name, attributes;
    uint32_t level, context;
    size_t first_input;
    bool is_grouped;
    Value condition = {}, value = {}, has_key = {}, key = {};  // of the current start tag
    std::deque<Group> groups = {};
    std::unordered_map<std::string_view, Group*> by_key = {};
    Group* keyless = nullptr;
  };
  struct Outlet {
    explicit Outlet(size_t lane_count) : lanes(lane_count) {}

    std::vector<Operator> operators;
    Lanes lanes;
    uint32_t dropped_level = 0, marked_level = 0;
    Speller speller;
    uint64_t written_tags = 0;
  };

  using Output::Output;

  void begin_pass(const Delivery& delivery) override;
  void start(const Node& node) override;
  void end(uint32_t depth) override;
  void advance() override;
  bool is_decided() const override { return true; }
  uint64_t results() const override { return 0; }
  Figures figures() const override;

  std::deque<Outlet> outlets;
  uint64_t messages = 0;

 private:
  void record_start_tag(StartTag& tag) override;
  void record_end_tag(const Name& name) override;
  void record_text(std::string_view piece) override;
  void record_leaf(NodeKind kind, std::string_view name, std::string_view value) override;

  void open(StartTag& tag, bool has_operators);
  void apply(Outlet& outlet, Operator& op, StartTag& tag);
  void add(Operator& op);
  void write_aggregates(Outlet& outlet);
  Buffer& content(Outlet& outlet, bool is_tag);
  void after_tag();
  void send_message();
  void count_held_bytes();

  uint32_t top_ = 0, level_ = 0;
  uint64_t sync_every_ = 1, tags_ = 0, message_at_ = 0;
  size_t lane_bytes_ = 0;
  bool skips_tag_ = false;
  StartTag* waiting_tag_ = nullptr;
};

}  // namespace spex
