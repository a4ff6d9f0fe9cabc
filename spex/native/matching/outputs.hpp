// `outputs`: the end of a network of many queries. It collects what its lanes release.
// spex/network/outputs.py is its readable twin.
#pragma once

#include <deque>

#include "engine/specs.hpp"
#include "matching/lane.hpp"
#include "matching/records.hpp"

namespace spex::matching {

class Outputs final : public Output {
 public:
  Outputs(NodeStream& stream, const TransducerSpec& spec);

  void begin_pass(const Delivery& delivery) override;
  void start(const Node& node) override;
  void end_document() override;
  void advance() override;
  void spill() override;

  bool is_decided() const override { return claim_count_ == 0; }
  bool is_at_rest() const override { return is_decided() && ready_.empty(); }
  bool has_fixed_order() const override { return only_counts(); }
  bool has_enough() const override { return room_ == 0; }
  uint64_t results() const override { return results_; }
  std::optional<Result> blocker(size_t bytes) const override;

  // The side of the lanes.
  bool only_counts() const { return delivery_->format == Delivery::kCount; }
  bool is_unordered() const { return delivery_->unordered; }
  uint64_t add_claim() {
    ++claim_count_;
    return ++last_number_;
  }
  void remove_claim(Claim& claim);
  void review_later(Claim& claim) {
    to_review_.emplace_back(&claim);
    is_pending = true;
  }
  void deliver(uint32_t query, const Claim& claim, const Value& answer = {});
  Contents contents;

  // The side of Python.
  void retire(uint32_t query);
  std::deque<uint32_t> owners;  // the query of each match that was written
  std::vector<std::pair<uint32_t, Value>> answers;
  std::vector<uint64_t> counts;
  struct Document {
    uint64_t offset, line;
    std::vector<uint32_t> queries;  // that it satisfies
  };
  std::vector<Document> documents;
  Records records;

 private:
  // A result that is decided. Those of one token come out by node, then by lane, then by query.
  struct Ready {
    uint64_t claim;
    uint32_t query;
    Ref<Content> content;
    Value answer;  // if there is no content
  };

  void admit(size_t first);
  void write(const Ready& ready);
  Lane& lane(size_t number) const { return static_cast<Lane&>(*inputs[number]); }

  const std::vector<std::string>& names_ = spec.as<OutputsSpec>().names;
  const Delivery* delivery_ = nullptr;
  std::vector<Ref<Claim>> to_review_;
  std::deque<Ready> ready_;
  std::vector<uint32_t> satisfied_;  // by the current document
  std::vector<Lane*> lane_of_;       // each query
  uint64_t claim_count_ = 0, last_number_ = 0, results_ = 0;
  uint64_t document_offset_ = 0, document_line_ = 0;
  uint64_t room_ = 0;  // how many more results `max_count` allows
};

}  // namespace spex::matching
