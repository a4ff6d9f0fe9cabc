// `creeks`: copies the stream to outlets, through the operators of each. The twin of
// spex/network/creeks.py, where the parameters are described.
#pragma once

#include <deque>
#include <unordered_map>

#include "futures/exact_sum.hpp"
#include "results/confluence.hpp"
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
    explicit Outlet(size_t creek_count) : confluence(creek_count) {}

    std::vector<Operator> operators;
    Confluence confluence;
    uint32_t dropped_level = 0, marked_level = 0;
    bool in_start_tag = false;  // the ">" waits, since it may become "/>"
    uint64_t written_tags = 0;
  };

  using Output::Output;

  void begin_pass(const Delivery& delivery) override;
  void start(const Node& node) override;
  void end(uint32_t depth) override;
  void advance() override;
  bool is_decided() const override { return queue_.empty(); }
  uint64_t results() const override { return 0; }
  Figures figures() const override;

  std::deque<Outlet> outlets;
  uint64_t messages = 0;

 private:
  // A token that waits behind a start tag whose operators read its children. Its bytes are in
  // `queued_`.
  struct Token {
    enum Kind : uint8_t { kStartTag, kEndTag, kText, kLeaf } kind;
    bool has_inputs = false;
    uint32_t inherited = 0;  // of a start tag: so many of its last bytes are declarations
    size_t size = 0;
  };

  void record_start_tag(StartTag& tag) override;
  void record_end_tag(const Name& name) override;
  void record_text(std::string_view piece) override;
  void record_leaf(NodeKind kind, std::string_view name, std::string_view value) override;

  void enqueue_start_tag(StartTag& tag);
  void enqueue(Token token, size_t begin);
  void drain();
  bool is_settled() const;

  // Each `Spell` appends to a Buffer.
  template <class Spell, class SpellInherited>
  void open(bool has_inputs, Spell spell, SpellInherited inherited);
  void open(StartTag& tag, bool has_inputs);
  template <class Spell>
  void apply(Outlet& outlet, Operator& op, Spell inherited);
  void close(std::string_view name);
  template <class Spell>
  void write(bool is_text, Spell spell);
  template <class Spell>
  void write_or_enqueue(Token::Kind kind, Spell spell);
  void add(Operator& op);
  void write_aggregates(Outlet& outlet);
  Buffer& content(Outlet& outlet, bool is_tag);
  void after_tag();
  void send_message();
  void count_held_bytes();

  uint32_t top_ = 0, level_ = 0;
  uint64_t sync_every_ = 1, tags_ = 0, message_at_ = 0;
  size_t held_bytes_ = 0;
  bool skips_tag_ = false;
  uint32_t inputs_level_ = 0;  // of the current start tag, if operators have read their inputs
  StartTag* waiting_tag_ = nullptr;

  std::vector<Token> queue_;
  Buffer queued_;
  std::vector<Value> queued_inputs_;
  size_t next_token_ = 0, next_byte_ = 0, next_input_ = 0;
};

}  // namespace spex
