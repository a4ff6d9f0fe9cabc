#include "matching/subscriptions.hpp"

#include <algorithm>
#include <charconv>

#include "futures/sets.hpp"

namespace spex::matching {

Subscriptions::Subscriptions(const TransducerSpec& lane) {
  const size_t columns = lane.inputs.size() - 1;
  auto parameter = lane.parameters.begin();
  for (size_t column = 0; column < columns; ++column) {
    const std::string& symbol = std::get<std::string>(*parameter++);
    comparators_.push_back(symbol == "in" ? std::nullopt : std::optional(Comparator(symbol)));
  }
  const size_t rows = (lane.parameters.size() - columns) / (columns + 1);
  first_leaf_ = std::bit_ceil(rows);
  ranges_.resize(2 * first_leaf_ * columns);
  for (size_t row = 0; row < rows; ++row) {
    queries_.push_back(std::get<double>(*parameter++));
    for (size_t column = 0; column < columns; ++column) {
      const double constant = std::get<double>(*parameter++);
      for (size_t node = first_leaf_ + row; node > 0; node /= 2) {
        Range& around = ranges_[node * columns + column];
        around = {std::min(around.least, constant), std::max(around.most, constant)};
      }
    }
  }
}

void Subscriptions::learn(std::span<const Value> keys, std::vector<Known>& known) const {
  known.resize(keys.size());
  for (size_t column = 0; column < keys.size(); ++column) {
    const Value& key = keys[column];
    Known& learnt = known[column];
    learnt.is_settled = !key.is_future();
    if (const auto& comparator = comparators_[column]) {
      const Bounded* const bounded = Bounded::of(key);
      const bool is_bound = bounded && (bounded->sign() > 0) == comparator->greater;
      learnt.number = is_bound ? bounded->total.number() : learnt.is_settled ? key.number() : NAN;
      continue;
    }
    learnt.members.clear();
    for (size_t place = 0, size = size_of(key); place < size; ++place) {
      // An empty string is what `first` gives for no nodes.
      const std::string_view digits = member_of(key, place).string();
      size_t number;
      if (std::from_chars(digits.data(), digits.data() + digits.size(), number).ec == std::errc()) {
        learnt.members.push_back(number);
      }
    }
    std::ranges::sort(learnt.members);
  }
}

bool Subscriptions::reaches(size_t node, size_t column, const Known& known) const {
  const auto [least, most] = range(node, column);
  if (const auto& comparator = comparators_[column]) {
    return least <= most && (*comparator)(known.number, comparator->greater ? least : most);
  }
  const auto member = std::ranges::lower_bound(known.members, least);
  return member != known.members.end() && *member <= most;
}

bool Subscriptions::is_hopeless(std::span<const Known> known) const {
  for (size_t column = 0; column < known.size(); ++column) {
    if (known[column].is_settled && !reaches(1, column, known[column])) return true;
  }
  return false;
}

void Subscriptions::find_below(size_t node, std::span<const Known> known,
                               std::vector<uint32_t>& rows) const {
  for (size_t column = 0; column < known.size(); ++column) {
    if (!reaches(node, column, known[column])) return;
  }
  if (node < first_leaf_) {
    find_below(2 * node, known, rows);
    find_below(2 * node + 1, known, rows);
  } else if (node - first_leaf_ < size()) {
    rows.push_back(node - first_leaf_);
  }
}

Verdict Subscriptions::verdict(uint32_t row, std::span<const Known> known) const {
  Verdict all = Verdict::kYes;
  for (size_t column = 0; column < known.size(); ++column) {
    if (reaches(first_leaf_ + row, column, known[column])) continue;
    all = std::min(all, known[column].is_settled ? Verdict::kNo : Verdict::kOpen);
  }
  return all;
}

}  // namespace spex::matching
