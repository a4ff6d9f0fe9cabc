#include "matching/outputs.hpp"

namespace spex::matching {

namespace {
const Kind kOutputs("outputs", make<Outputs>);
}

Outputs::Outputs(Stream& stream, const TransducerSpec& spec)
    : Output(stream, spec), contents(stream, tape), records(std::get<double>(spec.constant)) {
  stream.separates_documents = spec.name == "documents";
}

void Outputs::begin_pass(const Delivery& delivery) {
  delivery_ = &delivery;
  writer.reset(delivery, true);
  for (size_t number = 0; number < inputs.size(); ++number) lane(number).begin_pass(*this);
  counts.assign(only_counts() ? spec.parameters.size() : 0, 0);
  owners.clear();
  answers.clear();
  documents.clear();
  satisfied_.clear();
  records.reset();
  results_ = spilled_bytes = 0;
}

void Outputs::start(const Node& node) {
  if (!stream.separates_documents) return records.see(node);
  document_offset_ = node.offset();
  stream.notify_at_end(this, node.depth);
}

void Outputs::end_document() {
  std::ranges::sort(satisfied_);
  for (const uint32_t query : satisfied_) counts[query] = 0;
  results_ += satisfied_.size();
  documents.emplace_back(document_offset_, std::exchange(satisfied_, {}));
}

void Outputs::deliver(uint32_t query, const Claim& claim, bool is_value) {
  if (stream.separates_documents) {
    if (!std::exchange(counts[query], 1)) satisfied_.push_back(query);
  } else if (only_counts()) {
    counts[query] += claim.multiplicity;
    results_ += claim.multiplicity;
  } else if (is_value) {
    answers.emplace_back(query, (*claim.values)[0]);
    ++results_;
  } else {
    ready_.emplace_back(query, claim.content);
  }
}

void Outputs::remove_claim(Claim& claim) {
  --claim_count_;
  contents.let_go(std::move(claim.content));
}

void Outputs::advance() {
  while (!to_review_.empty()) {
    std::ranges::sort(to_review_, {}, [](const Ref<Claim>& claim) { return claim->number; });
    for (const Ref<Claim>& claim : to_review_) claim->lane.review(*claim);
    to_review_.clear();
    runtime.spread_news();  // Letting go of a candidate can decide another.
  }
  for (; !ready_.empty() && !writer.is_full(); ready_.pop_front(), ++results_) {
    const auto& [query, content] = ready_.front();
    writer.query = &std::get<std::string>(spec.parameters[query]);
    contents.write(*content, writer);
    if (delivery_->format == Delivery::kMatches) owners.push_back(query);
  }
  if (spilled_bytes && is_at_rest()) contents.clear_file();
  is_pending = false;
}

void Outputs::spill() {
  spilled_bytes += tape.tail.size();
  tape.spill();
  for (size_t number = 0; number < inputs.size(); ++number) {
    for (Claim* claim = lane(number).first_claim(); claim; claim = claim->next) {
      if (claim->content) spilled_bytes += contents.spill(*claim->content);
    }
  }
  for (const auto& [query, content] : ready_) spilled_bytes += contents.spill(*content);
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
  return Result{content.kind, content.offset,
                content.name_and_extra.string().substr(0, content.name_size), ""};
}

void Outputs::retire(uint32_t query) {
  if (lane_of_.empty()) {
    lane_of_.resize(spec.parameters.size());
    for (size_t number = 0; number < inputs.size(); ++number) {
      const Subscriptions& rows = lane(number).subscriptions();
      for (size_t row = 0; row < rows.size(); ++row) lane_of_[rows.query(row)] = &lane(number);
    }
  }
  if (Lane* const its_lane = lane_of_.at(query)) --its_lane->wanted_rows;
}

}  // namespace spex::matching
