#include "matching/subscriptions.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "futures/sets.hpp"

namespace spex::matching {

namespace {

constexpr int kMostDeadEnds = 64;  // in a search for a row that is still open

}  // namespace

Subscriptions::Subscriptions(const LaneSpec& lane)
    : queries_(lane.queries), constants_(lane.constants) {
  for (const std::string& symbol : lane.operators) {
    Column& column = columns_.emplace_back(Column{std::nullopt, symbol == "is"});
    if (symbol != "in") column.comparator.emplace(column.is_flag ? std::string(">") : symbol);
  }
  first_leaf_ = std::bit_ceil(size());
  for (const std::vector<Check>& checks : lane.terms) add_term(checks);
  for (size_t column = 0; column < columns_.size(); ++column) {
    columns_[column].is_required = std::ranges::all_of(terms_, [&](const Term& term) {
      return std::ranges::any_of(
          term.checks, [&](Check check) { return check.column == column && !check.is_negated; });
    });
  }
}

void Subscriptions::add_term(const std::vector<Check>& checks) {
  Term& term = terms_.emplace_back();
  term.checks = checks;
  term.rows.resize(size());
  std::iota(term.rows.begin(), term.rows.end(), 0);
  std::ranges::sort(term.rows, [&](uint32_t left, uint32_t right) {
    for (const Check check : term.checks) {
      // fmin gives NaN a place in the order.
      const double first = std::fmin(constant(left, check.column), INFINITY);
      const double second = std::fmin(constant(right, check.column), INFINITY);
      if (first != second) return first < second;
    }
    return left < right;
  });
  const size_t width = term.checks.size();
  term.ranges.resize(2 * first_leaf_ * width);
  for (size_t leaf = 0; leaf < size(); ++leaf) {
    for (size_t place = 0; place < width; ++place) {
      const double own = constant(term.rows[leaf], term.checks[place].column);
      // No key satisfies NaN, so a search for a key that fails must always come by.
      const bool is_wide = std::isnan(own) && term.checks[place].is_negated;
      const Range added = is_wide ? Range{-INFINITY, INFINITY} : Range{own, own};
      for (size_t node = first_leaf_ + leaf; node > 0; node /= 2) {
        Range& around = term.ranges[node * width + place];
        around = {std::min(around.least, added.least), std::max(around.most, added.most)};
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
    if (columns_[column].is_flag) {
      learnt.number = key.is_true();
      continue;
    }
    if (const auto& comparator = columns_[column].comparator) {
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

bool Subscriptions::reaches(Range range, size_t column, const Known& known) const {
  const auto [least, most] = range;
  if (const auto& comparator = columns_[column].comparator) {
    return least <= most && (*comparator)(known.number, comparator->greater ? least : most);
  }
  const auto member = std::ranges::lower_bound(known.members, least);
  return member != known.members.end() && *member <= most;
}

Verdict Subscriptions::check_verdict(Check check, Range range, const Known& known) const {
  // A negated check fails for a whole range only if that is one constant.
  const bool can_tell = !check.is_negated || range.least == range.most;
  if (can_tell && reaches(range, check.column, known)) {
    return check.is_negated ? Verdict::kNo : Verdict::kYes;
  }
  return !known.is_settled ? Verdict::kOpen : check.is_negated ? Verdict::kYes : Verdict::kNo;
}

Verdict Subscriptions::best_below(const Term& term, size_t node,
                                  std::span<const Known> known) const {
  Verdict all = Verdict::kYes;
  const Range* range = term.ranges.data() + node * term.checks.size();
  for (const Check check : term.checks) {
    all = std::min(all, check_verdict(check, *range++, known[check.column]));
    if (all == Verdict::kNo) break;
  }
  return all;
}

bool Subscriptions::is_hopeless(std::span<const Known> known) const {
  return std::ranges::all_of(
      terms_, [&](const Term& term) { return best_below(term, 1, known) == Verdict::kNo; });
}

bool Subscriptions::is_decided(std::span<const Known> known) const {
  if (std::ranges::all_of(known, &Known::is_settled)) return true;
  if (std::ranges::none_of(known, &Known::is_settled)) return false;  // not worth a search
  int dead_ends = 0;
  return std::ranges::all_of(terms_, [&](const Term& term) {
    const auto is_settled = [&](Check check) { return known[check.column].is_settled; };
    return std::ranges::all_of(term.checks, is_settled) ||
           is_decided_below(term, 1, known, dead_ends);
  });
}

bool Subscriptions::is_decided_below(const Term& term, size_t node, std::span<const Known> known,
                                     int& dead_ends) const {
  if (best_below(term, node, known) == Verdict::kNo)
    return node == 1 || ++dead_ends < kMostDeadEnds;
  if (node < first_leaf_) {
    return is_decided_below(term, 2 * node, known, dead_ends) &&
           is_decided_below(term, 2 * node + 1, known, dead_ends);
  }
  const size_t leaf = node - first_leaf_;
  return leaf >= size() || verdict(term.rows[leaf], known) != Verdict::kOpen;
}

void Subscriptions::find(std::span<const Known> known, std::vector<uint32_t>& rows) const {
  for (const Term& term : terms_) find_below(term, 1, known, rows);
  if (!std::ranges::is_sorted(rows)) std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
}

void Subscriptions::find_below(const Term& term, size_t node, std::span<const Known> known,
                               std::vector<uint32_t>& rows) const {
  if (best_below(term, node, known) != Verdict::kYes) return;
  if (node < first_leaf_) {
    find_below(term, 2 * node, known, rows);
    find_below(term, 2 * node + 1, known, rows);
  } else if (node - first_leaf_ < size()) {
    rows.push_back(term.rows[node - first_leaf_]);
  }
}

Verdict Subscriptions::verdict(uint32_t row, std::span<const Known> known) const {
  Verdict any = Verdict::kNo;
  for (const Term& term : terms_) {
    Verdict all = Verdict::kYes;
    for (const Check check : term.checks) {
      const double own = constant(row, check.column);
      all = std::min(all, check_verdict(check, {own, own}, known[check.column]));
    }
    any = std::max(any, all);
  }
  return any;
}

}  // namespace spex::matching
