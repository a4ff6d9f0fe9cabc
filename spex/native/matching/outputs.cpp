#include "matching/outputs.hpp"

#include "engine/specs.hpp"

namespace spex::matching {

namespace {
const Kind kOutputs("outputs", make<Outputs>);
}

Outputs::Outputs(NodeStream& stream, const TransducerSpec& spec)
    : Output(stream, spec), contents(stream, *this), records(spec.as<OutputsSpec>().record_depth) {
  stream.separates_documents = spec.as<OutputsSpec>().separates_documents;
}

void Outputs::begin_pass(const Delivery& delivery) {
  delivery_ = &delivery;
  writer.reset(delivery, true);
  for (size_t number = 0; number < inputs.size(); ++number) lane(number).begin_pass(*this);
  counts.assign(only_counts() ? names_.size() : 0, 0);
  owners.clear();
  answers.clear();
  documents.clear();
  satisfied_.clear();
  records.reset();
  results_ = spilled_bytes = 0;
  room_ = delivery.max_count.value_or(UINT64_MAX);
}

void Outputs::start(const Node& node) {
  if (!stream.separates_documents) return records.see(node, *this);
  document_offset_ = node.offset();
  document_line_ = line_of(node);
  stream.notify_at_end(this, node.depth);
}

void Outputs::end_document() {
  std::ranges::sort(satisfied_);
  for (const uint32_t query : satisfied_) counts[query] = 0;
  if (has_enough()) return satisfied_.clear();
  results_ += !satisfied_.empty();
  room_ -= !satisfied_.empty();
  documents.push_back({document_offset_, document_line_, std::exchange(satisfied_, {})});
}

void Outputs::deliver(uint32_t query, const Claim& claim, const Value& answer) {
  if (stream.separates_documents) {
    if (!std::exchange(counts[query], 1)) satisfied_.push_back(query);
  } else if (only_counts()) {
    const uint64_t count = std::min<uint64_t>(claim.multiplicity, room_);
    counts[query] += count;
    results_ += count;
    room_ -= count;
  } else {
    ready_.push_back({claim.number, query, claim.content, answer});
  }
}

void Outputs::remove_claim(Claim& claim) {
  --claim_count_;
  contents.let_go(std::move(claim.content));
}

void Outputs::advance() {
  const size_t earlier = ready_.size();
  while (!to_review_.empty()) {
    std::ranges::sort(to_review_, {}, [](const Ref<Claim>& claim) { return claim->number; });
    for (const Ref<Claim>& claim : to_review_) claim->lane.review(*claim);
    to_review_.clear();
    runtime.spread_news();  // Letting go of a candidate can decide another.
  }
  admit(earlier);
  for (; !ready_.empty() && !writer.is_full(); ready_.pop_front(), ++results_)
    write(ready_.front());
  if (spilled_bytes && is_at_rest()) contents.clear_file();
  is_pending = false;
}

// Orders the results of one token, and drops those beyond `max_count`.
void Outputs::admit(size_t first) {
  const size_t count = ready_.size() - first;
  if (count > 1) {
    const std::ranges::subrange latest(ready_.begin() + first, ready_.end());
    const auto order = [](const Ready& each) { return std::pair(each.claim, each.query); };
    if (!std::ranges::is_sorted(latest, {}, order)) std::ranges::stable_sort(latest, {}, order);
  }
  if (count > room_) ready_.resize(first + room_);
  room_ -= std::min<uint64_t>(count, room_);
}

void Outputs::write(const Ready& ready) {
  writer.query = &names_[ready.query];
  if (ready.content) {
    contents.write(*ready.content, writer);
    if (delivery_->format == Delivery::kMatches) owners.push_back(ready.query);
  } else if (delivery_->format == Delivery::kJson) {
    writer.answer(ready.answer);
  } else {
    answers.emplace_back(ready.query, ready.answer);
  }
}

void Outputs::spill() {
  spilled_bytes += tape.tail.size();
  tape.spill();
  for (size_t number = 0; number < inputs.size(); ++number) {
    for (Claim* claim = lane(number).first_claim(); claim; claim = claim->next) {
      if (claim->content) spilled_bytes += contents.spill(*claim->content);
    }
  }
  for (const Ready& each : ready_) {
    if (each.content) spilled_bytes += contents.spill(*each.content);
  }
}

std::optional<Result> Outputs::blocker(size_t bytes) const {
  if (runtime.held_bytes + tape.end() + spilled_bytes <= bytes) return std::nullopt;
  const Claim* oldest = nullptr;
  for (size_t number = 0; number < inputs.size(); ++number) {
    const Claim* const first = lane(number).first_claim();
    if (first && first->content && (!oldest || first->number < oldest->number)) oldest = first;
  }
  if (!oldest) return std::nullopt;
  const Content& content = *oldest->content;
  return Result{content.kind, content.offset, content.line,
                content.name_and_extra.string().substr(0, content.name_size), ""};
}

void Outputs::retire(uint32_t query) {
  if (lane_of_.empty()) {
    lane_of_.resize(names_.size());
    for (size_t number = 0; number < inputs.size(); ++number) {
      const Subscriptions& rows = lane(number).subscriptions();
      for (size_t row = 0; row < rows.size(); ++row) lane_of_[rows.query(row)] = &lane(number);
    }
  }
  if (Lane* const its_lane = lane_of_.at(query)) --its_lane->wanted_rows;
}

}  // namespace spex::matching
