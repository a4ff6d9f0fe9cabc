// The queries of one lane: a row for each, with a constant for each of the lane's keys.
//
// A row is satisfied if one of the lane's terms is. For each term the rows are sorted by its keys.
// A binary tree over them knows the range of every key's constants below each of its nodes, so a
// search enters only the branches that every key can satisfy.
#pragma once

#include "engine/network.hpp"
#include "engine/specs.hpp"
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
  explicit Subscriptions(const LaneSpec& lane);

  size_t size() const { return queries_.size(); }
  uint32_t query(uint32_t row) const { return queries_[row]; }

  // Notes in `known` what the keys tell so far. They must be resolved.
  void learn(std::span<const Value> keys, std::vector<Known>& known) const;
  // Whether every term needs this key to find something.
  bool requires_key(size_t column) const { return columns_[column].is_required; }
  // Whether the settled keys leave no row a chance. False if in doubt.
  bool is_hopeless(std::span<const Known> known) const;
  // Whether the keys that are still open can change no verdict. False if in doubt.
  bool is_decided(std::span<const Known> known) const;
  // Fills the empty list `rows` with the rows that are satisfied already, in order.
  void find(std::span<const Known> known, std::vector<uint32_t>& rows) const;
  Verdict verdict(uint32_t row, std::span<const Known> known) const;

 private:
  struct Column {
    std::optional<Comparator> comparator;  // none for a look-up
    bool is_flag;                          // A condition counts as 1 or 0, and must exceed 0.
    bool is_required = false;
  };
  using Check = LaneSpec::Check;
  struct Range {
    double least = INFINITY, most = -INFINITY;
  };
  struct Term {
    std::vector<Check> checks;
    std::vector<uint32_t> rows;  // of the leaves
    std::vector<Range> ranges;   // by node, and then by check
  };

  double constant(uint32_t row, size_t column) const {
    return constants_[row * columns_.size() + column];
  }
  void add_term(const std::vector<Check>& checks);
  bool reaches(Range range, size_t column, const Known& known) const;
  // The most that a row below this node can have. At a leaf it is that row's verdict.
  Verdict best_below(const Term& term, size_t node, std::span<const Known> known) const;
  Verdict check_verdict(Check check, Range range, const Known& known) const;
  void find_below(const Term& term, size_t node, std::span<const Known> known,
                  std::vector<uint32_t>& rows) const;
  bool is_decided_below(const Term& term, size_t node, std::span<const Known> known,
                        int& dead_ends) const;

  std::vector<Column> columns_;
  std::vector<uint32_t> queries_;
  std::vector<double> constants_;
  std::vector<Term> terms_;
  size_t first_leaf_ = 1;  // Node n has the children 2n and 2n + 1.
};

}  // namespace spex::matching
