#include "matching/lane.hpp"

#include "matching/outputs.hpp"
#include "transducers/functions.hpp"

namespace spex::matching {

namespace {
const Kind kLane("lane", make<Lane>);

// The twin of `unpack_answers` in spex/plan/values.py.
template <class Visit>
void for_each_item(Runtime& runtime, std::string_view packed, Visit visit) {
  while (!packed.empty()) {
    const char type = packed[0];
    const std::string_view text = packed.substr(1, packed.find('\0') - 1);
    packed.remove_prefix(text.size() + 2);
    visit(type == 's'   ? runtime.string(text)
          : type == 'b' ? Value(text == "true")
                        : Value(parse_number(text, false)));
  }
}
}  // namespace

void Claim::ask_for_review() {
  if (!is_removed && !std::exchange(awaits_review, true)) lane.outputs().review_later(*this);
}

Lane::~Lane() {
  while (first_) std::exchange(first_, first_->next)->release();
}

void Lane::begin_pass(Outputs& outputs) {
  outputs_ = &outputs;
  wanted_rows = subscriptions_->size();
  values_.resize(inputs.size());
}

void Lane::start(const Node& node) {
  if (!wanted_rows) return;
  // Most nodes have none of the constants, and then need not open the other predicates.
  bool has_chance = true;
  for (size_t number = 1; has_chance && number < inputs.size(); ++number) {
    values_[number] = input(number, node);
    has_chance = !values_[number].is_none() || !subscriptions_->requires_key(number - 1);
  }
  if (has_chance && (!(values_[0] = input(0, node)).is_false() || gives_value_)) {
    subscriptions_->learn(std::span(values_).subspan(1), known_);
    if (!subscriptions_->is_hopeless(known_)) add_claim(node, values_);
  }
  for (Value& value : values_) value = {};
}

void Lane::add_claim(const Node& node, std::span<Value> values) {
  Claim& claim =
      *runtime.make_with<Claim>(values.size_bytes(), *this, outputs_->add_claim(), values).leak();
  claim.previous = last_;
  last_ = (last_ ? last_->next : first_) = &claim;
  if (!gives_value_ && !outputs_->only_counts()) claim.content = outputs_->contents.of(node);
  if (!claim.is_complete()) {
    open_.emplace_back(node.depth, &claim);
    stream.notify_at_end(this, node.depth);
  }
  claim.ask_for_review();
}

void Lane::end(uint32_t depth) {
  outputs_->contents.end(depth);
  open_.back().second->ask_for_review();
  open_.pop_back();
}

void Lane::learn(Claim& claim, std::vector<Known>& known) const {
  for (Value& value : *claim.values) resolve_in_place(value);
  subscriptions_->learn((*claim.values).subspan(1), known);
}

void Lane::review(Claim& claim) {
  claim.awaits_review = false;
  if (claim.is_removed || claim.is_final) return;
  learn(claim, known_);
  const std::span<const Value> values = *claim.values;
  const Value& condition = values[0];
  const bool has_keys = subscriptions_->is_decided(known_);
  const bool is_due = !condition.is_future() && (claim.content ? claim.is_complete() : has_keys);
  bool is_void = (condition.is_false() && !gives_value_) || subscriptions_->is_hopeless(known_);
  accepted_.clear();
  if (!is_void && (is_due || has_keys)) subscriptions_->find(known_, accepted_);
  is_void |= has_keys && accepted_.empty();
  if (!is_due) accepted_.clear();

  claim.content && !outputs_->is_unordered() ? release_in_order(claim) : release_at_once(claim);
  claim.unlisten_all();
  claim.is_final = is_void || (is_due && has_keys);
  if (claim.is_final ? claim.owed == 0 : merge_with_previous(claim)) return remove(claim);
  for (size_t number = 0; number < values.size(); ++number) {
    if (values[number].is_future()) claim.listen(values[number], number > 0);
  }
}

void Lane::release_at_once(Claim& claim) {
  for (const uint32_t row : accepted_) {
    if (std::ranges::binary_search(claim.rows, row)) continue;
    const uint32_t query = subscriptions_->query(row);
    const Value& head = (*claim.values)[0];
    if (gives_items_) {
      for_each_item(runtime, head.string(),
                    [&](const Value& item) { outputs_->deliver(query, claim, item); });
    } else {
      outputs_->deliver(query, claim, gives_value_ ? head : Value());
    }
  }
  if (claim.content) claim.rows = accepted_;
}

void Lane::release_in_order(Claim& claim) {
  if (progress_.empty()) progress_.resize(subscriptions_->size());
  for (const uint32_t row : accepted_) {
    Progress& progress = progress_[row];
    progress.last = std::max(progress.last, claim.number);
    if (progress.is_blocked || progress.next > claim.number) continue;
    Claim* oldest = &claim;
    while (oldest->previous && oldest->previous->number >= progress.next) oldest = oldest->previous;
    if (oldest != &claim) {
      catch_up(row, oldest);
    } else {
      outputs_->deliver(subscriptions_->query(row), claim);
      progress.next = claim.number + 1;
    }
  }
  for (const uint32_t row : std::exchange(claim.rows, {})) catch_up(row, &claim);
  claim.owed = std::ranges::count_if(
      accepted_, [&](uint32_t row) { return progress_[row].next <= claim.number; });
}

// Delivers a row's results from `claim` on, until one of them is not decided or not complete.
void Lane::catch_up(uint32_t row, Claim* claim) {
  Progress& progress = progress_[row];
  while (claim && claim->number <= progress.last) {
    learn(*claim, known_);
    const Value& condition = (*claim->values)[0];
    const Verdict verdict =
        condition.is_false() ? Verdict::kNo : subscriptions_->verdict(row, known_);
    const bool is_ready = verdict == Verdict::kYes && condition.is_true() && claim->is_complete();
    if (!is_ready && verdict != Verdict::kNo) {
      progress.next = claim->number;
      progress.is_blocked = true;
      return claim->rows.push_back(row);
    }
    Claim& done = *std::exchange(claim, claim->next);
    if (!is_ready) continue;
    outputs_->deliver(subscriptions_->query(row), done);
    if (done.is_final && --done.owed == 0) remove(done);
  }
  progress.next = progress.last + 1;
  progress.is_blocked = false;
}

// A count keeps a multiplicity for each condition, not a list.
bool Lane::merge_with_previous(Claim& claim) {
  if (claim.content || !claim.previous) return false;
  const auto same = [](const Value& left, const Value& right) {
    return resolve(left).is(resolve(right));
  };
  if (!std::ranges::equal(*claim.values, *claim.previous->values, same)) return false;
  claim.previous->multiplicity += claim.multiplicity;
  return true;
}

void Lane::remove(Claim& claim) {
  (claim.previous ? claim.previous->next : first_) = claim.next;
  (claim.next ? claim.next->previous : last_) = claim.previous;
  claim.is_removed = true;
  claim.unlisten_all();
  for (Value& value : *claim.values) value = {};
  outputs_->remove_claim(claim);
  claim.release();
}

}  // namespace spex::matching
