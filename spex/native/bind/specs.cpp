// Loads each kind of transducer of spex/plan/transducers/ into its struct of engine/specs.hpp.
#include "bind/specs.hpp"

#include "bind/loading.hpp"
#include "engine/specs.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

int integer(nb::handle record, const char* name) { return load_field<int>(record, name); }
uint32_t count(nb::handle record, const char* name) { return load_field<uint32_t>(record, name); }
bool flag(nb::handle record, const char* name) { return load_field<bool>(record, name); }
std::string text(nb::handle record, const char* name) { return load_string(record.attr(name)); }

FoldSpec load_fold(nb::handle fold) {
  return {load_choice<FoldKind>(fold.attr("name"), {"any", "count", "sum", "greatest", "least",
                                                    "max", "min", "first", "set", "timeline"}),
          flag(fold, "rising"), flag(fold, "forward"), count(fold, "cap")};
}

std::vector<Stage> load_stages(nb::handle spec) {
  return load_list(spec.attr("stages"), [](nb::handle stage) {
    return Stage{count(stage, "limit"), flag(stage, "needs_last"), flag(stage, "from_far_end")};
  });
}

AxisSpec load_axis(nb::handle spec, std::optional<int> guard) {
  return {load_relation(spec.attr("relation")), guard, integer(spec, "own"), flag(spec, "instant")};
}

RankerSpec load_ranker(nb::handle spec, std::optional<int> context) {
  return {load_relation(spec.attr("relation")),
          load_stages(spec),
          integer(spec, "guard"),
          integer(spec, "own"),
          context,
          nb::len(nb::object(spec.attr("slots")))};
}

CheckSpec load_check(nb::handle spec) {
  return {load_choice<CheckSpec::Rule>(spec.attr("rule"),
                                       {"placed", "required", "ordered", "ordered below"}),
          integer(spec, "subject"), integer(spec, "mark"), integer(spec, "context"),
          text(spec, "breach")};
}

RecordsSpec::Column load_column(nb::handle column) {
  return {text(column, "name"), load_choice<RecordsSpec::Mode>(
                                    column.attr("mode"), {"cell", "attribute", "text", "list"})};
}

RecordsSpec::Count load_count(nb::handle spec) {
  return {count(spec, "column"), text(spec, "error"), text(spec, "warning")};
}

OutlineSpec load_outline(nb::handle spec) {
  return {count(spec, "most_paths"), count(spec, "most_recursive_paths"),
          count(spec, "most_levels"), count(spec, "most_namespaces"), count(spec, "sample_bytes")};
}

LookupSpec load_lookup(nb::handle spec) {
  return {load_choice<LookupSpec::Comparison>(spec.attr("comparison"),
                                              {"=", "number=", "contains", "starts-with"}),
          load_list(spec.attr("constants"), load_scalar)};
}

LaneSpec load_lane(nb::handle spec) {
  const auto load_term = [](nb::handle term) {
    return load_list(term, [](nb::handle check) {
      return LaneSpec::Check{nb::cast<uint32_t>(check[0]), nb::cast<bool>(check[1])};
    });
  };
  LaneSpec lane{load_list(spec.attr("operators"), load_string),
                load_list(spec.attr("terms"), load_term),
                load_numbers<uint32_t>(spec.attr("queries")),
                {},
                flag(spec, "gives_value"),
                flag(spec, "gives_items")};
  for (const nb::handle row : spec.attr("constants")) {
    for (const nb::handle each : row) lane.constants.push_back(nb::cast<double>(each));
  }
  return lane;
}

CreeksSpec load_creeks(nb::handle spec) {
  const auto load_outlet = [](nb::handle outlet) {
    return load_list(outlet, [](nb::handle each) {
      return CreeksSpec::Operator{text(each, "role"), text(each, "attributes"),
                                  count(each, "level"), count(each, "context"),
                                  integer(each, "key") != kAlways};
    });
  };
  return {load_list(spec.attr("outlets"), load_outlet), count(spec, "top"),
          uint64_t(std::min(load_field<double>(spec, "sync_every"), 0x1p62)),
          count(spec, "creek_count")};
}

// The fields of a transducer's own kind: none if it has only inputs, a fold and a pattern to watch.
std::any load_fields(std::string_view kind, nb::handle spec) {
  if (kind == "step") return load_axis(spec, integer(spec, "guard"));
  if (kind == "gather") return load_axis(spec, std::nullopt);
  if (kind == "in" || kind == "test") return TestSpec{integer(spec, "guard")};
  if (kind == "constant") return ConstantSpec{load_scalar(spec.attr("value"))};
  if (kind == "compare") return CompareSpec{text(spec, "operator")};
  if (kind == "call" || kind == "name") return FunctionSpec{text(spec, "function")};
  if (kind == "read") return ReadSpec{text(spec, "function"), text(spec, "literal")};
  if (kind == "entry") return EntrySpec{flag(spec, "waits")};
  if (kind == "choose") return load_ranker(spec, integer(spec, "context"));
  if (kind == "rank") return load_ranker(spec, std::nullopt);
  if (kind == "members") return MembersSpec{load_stages(spec)};
  if (kind == "slot") return SlotSpec{count(spec, "number")};
  if (kind == "identifiers") return IdentifiersSpec{load_optional(spec.attr("wanted"))};
  if (kind == "check") return load_check(spec);
  if (kind == "records") {
    return RecordsSpec{count(spec, "table"), load_list(spec.attr("columns"), load_column),
                       load_list(spec.attr("counts"), load_count)};
  }
  if (kind == "cell") {
    return CellSpec{count(spec, "column"), count(spec, "levels"), flag(spec, "is_list")};
  }
  if (kind == "outline") return load_outline(spec);
  if (kind == "lookup") return load_lookup(spec);
  if (kind == "lane") return load_lane(spec);
  if (kind == "outputs") {
    return OutputsSpec{load_list(spec.attr("names"), load_string),
                       flag(spec, "separates_documents"), count(spec, "record_depth")};
  }
  if (kind == "creeks") return load_creeks(spec);
  return {};
}

}  // namespace

std::vector<TransducerSpec> load_transducers(nb::handle network) {
  const nb::object shortcuts =
      nb::module_::import_("spex.plan.shortcuts").attr("Shortcuts")(network);
  const nb::object inputs = shortcuts.attr("inputs"), predicates = shortcuts.attr("predicates"),
                   is_shared = shortcuts.attr("is_shared");
  std::vector<TransducerSpec> specs;
  for (const nb::handle each : network.attr("transducers")) {
    const size_t index = specs.size();
    const std::string kind = text(each, "kind");
    specs.push_back({kind, load_numbers(inputs[index]), load_numbers(predicates[index]),
                     nb::cast<bool>(is_shared[index]), integer(each, "watch"),
                     load_fold(each.attr("fold")), load_fields(kind, each)});
  }
  return specs;
}

}  // namespace spex
