// The queries of one lane: a row for each, with a constant for each of the lane's keys.
//
// The planner sorts the rows. A binary tree over them knows the range of every column below each
// of its nodes, so a search enters only the branches that every key can satisfy.
#pragma once

#include "engine/network.hpp"
#include "futures/comparisons.hpp"

namespace spex::matching {

enum class Verdict { kNo, kOpen, kYes };

// What is known of a key so far.
struct Known {
  bool is_settled;
  double number;                // the key of a comparison, or a bound that it will stay beyond
  std::vector<double> members;  // the constants that a look-up has found, in order
};

class Subscriptions {
 public:
  explicit Subscriptions(const TransducerSpec& lane);

  size_t size() const { return queries_.size(); }
  uint32_t query(uint32_t row) const { return queries_[row]; }

  // The keys are resolved.
  void learn(std::span<const Value> keys, std::vector<Known>& known) const;
  // Whether the settled keys leave no row a chance. It may miss that.
  bool is_hopeless(std::span<const Known> known) const;
  // Appends the rows that are satisfied already, in order.
  void find(std::span<const Known> known, std::vector<uint32_t>& rows) const {
    find_below(1, known, rows);
  }
  Verdict verdict(uint32_t row, std::span<const Known> known) const;

 private:
  struct Range {
    double least = INFINITY, most = -INFINITY;
  };

  const Range& range(size_t node, size_t column) const {
    return ranges_[node * comparators_.size() + column];
  }
  bool reaches(size_t node, size_t column, const Known& known) const;
  void find_below(size_t node, std::span<const Known> known, std::vector<uint32_t>& rows) const;

  std::vector<std::optional<Comparator>> comparators_;  // none for a look-up
  std::vector<uint32_t> queries_;
  size_t first_leaf_ = 1;  // Node n has the children 2n and 2n + 1.
  std::vector<Range> ranges_;
};

}  // namespace spex::matching
