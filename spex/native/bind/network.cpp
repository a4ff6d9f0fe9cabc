#include "bind/network.hpp"

#include "bind/loading.hpp"
#include "bind/programs.hpp"
#include "bind/specs.hpp"
#include "transducers/transducer.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

Pattern load_pattern(nb::handle pattern) {
  Pattern loaded{load_choice<Pattern::Kind>(
                     pattern.attr("kind"), {"nowhere", "root", "child", "within", "test", "union"}),
                 load_numbers(pattern.attr("operands")),
                 load_list(pattern.attr("tests"), load_test)};
  return loaded;
}

Scalar call_python(const std::string& name, const std::vector<std::string_view>& arguments) {
  const nb::gil_scoped_acquire gil;
  static const nb::handle functions =
      nb::object(nb::module_::import_("spex.plan.functions").attr("FUNCTIONS")).release();
  nb::list texts;
  for (const std::string_view text : arguments) texts.append(nb::str(text.data(), text.size()));
  try {
    return load_scalar(functions[name.c_str()](*texts));
  } catch (const nb::python_error& error) {
    if (!error.matches(nb::module_::import_("spex.errors").attr("EvaluationError"))) throw;
    throw InputError{"EvaluationError", load_string(error.value().attr("reason"))};
  }
}

}  // namespace

Network load_network(nb::handle network) {
  Network loaded;
  loaded.transducers = load_transducers(network);
  for (const nb::handle each : network.attr("patterns")) {
    loaded.patterns.push_back(load_pattern(each));
  }
  loaded.result_kinds = nb::cast<int>(network.attr("result_kinds"));
  loaded.tape = load_tape_plan(network.attr("tape"));
  loaded.call_host = call_python;
  return loaded;
}

Delivery load_delivery(nb::handle delivery) {
  Delivery loaded;
  loaded.format = load_choice<Delivery::Format>(
      delivery.attr("format"), {"matches", "plain", "text", "json", "count", "total", "record"});
  const auto terminator = nb::cast<nb::bytes>(delivery.attr("terminator"));
  loaded.terminator.assign(terminator.c_str(), terminator.size());
  loaded.label = load_optional(delivery.attr("label"));
  for (const nb::handle name : delivery.attr("force_list")) {
    loaded.force_list.push_back(*load_optional(name));
  }
  const auto clamped = [](nb::handle number) {
    uint64_t value;
    return nb::try_cast(number, value) ? value : UINT64_MAX / 2;
  };
  if (const nb::object count = delivery.attr("max_count"); !count.is_none()) {
    loaded.max_count = clamped(count);
  }
  loaded.unordered = nb::cast<bool>(delivery.attr("unordered"));
  loaded.line_numbers = nb::cast<bool>(delivery.attr("line_numbers"));
  loaded.max_memory = clamped(delivery.attr("max_memory"));
  return loaded;
}

}  // namespace spex
