// The fields of each kind of transducer, apart from its inputs: see spex/plan/transducers/.
#pragma once

#include "engine/network.hpp"

namespace spex {

struct TestSpec {
  int guard;
};
struct ConstantSpec {
  Scalar value;
};
struct CompareSpec {
  std::string symbol;
};
struct FunctionSpec {  // call, name
  std::string function;
};
struct ReadSpec {
  std::string function, literal;
};
struct EntrySpec {
  bool waits;
};
struct RankerSpec {  // choose, rank
  Relation relation;
  std::vector<Stage> stages;
  int guard, own;
  std::optional<int> context;  // of a choose
  size_t slot_count;
};
struct MembersSpec {
  std::vector<Stage> stages;
};
struct SlotSpec {
  size_t number;
};
struct IdentifiersSpec {
  std::optional<std::string> wanted;
};

struct CheckSpec {
  enum Rule { kPlaced, kRequired, kOrdered, kOrderedBelow } rule;
  int subject, mark, context;
  std::string breach;
};

struct RecordsSpec {
  enum class Mode { kCell, kAttribute, kText, kList };
  struct Column {
    std::string name;
    Mode mode;
  };
  struct Count {
    size_t column;
    std::string error, warning;
  };
  uint32_t table;
  std::vector<Column> columns;
  std::vector<Count> counts;
};
struct CellSpec {
  size_t column;
  uint32_t levels;
  bool is_list;
};
struct OutlineSpec {
  size_t most_paths, most_recursive_paths, most_levels, most_namespaces, sample_bytes;
};

struct LookupSpec {
  enum Comparison { kEquals, kEqualsNumber, kContains, kStartsWith } comparison;
  std::vector<Scalar> constants;
};
struct LaneSpec {
  struct Check {
    uint32_t column;
    bool is_negated;
  };
  std::vector<std::string> operators;
  std::vector<std::vector<Check>> terms;
  std::vector<uint32_t> queries;
  std::vector<double> constants;  // by query, and then by key
  bool gives_value, gives_items;
};
struct OutputsSpec {
  std::vector<std::string> names;
  bool separates_documents;
  uint32_t record_depth;
};

struct CreeksSpec {
  struct Operator {
    std::string role, attributes;
    uint32_t level, context;
    bool is_grouped;
  };
  std::vector<std::vector<Operator>> outlets;
  uint32_t top;
  uint64_t sync_every;
  size_t creek_count;
};

}  // namespace spex
