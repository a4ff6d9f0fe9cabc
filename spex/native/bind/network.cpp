#include "bind/network.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

// A file's name may hold bytes that are no UTF-8.
std::string load_string(nb::handle text) {
  const auto bytes = nb::cast<nb::bytes>(text.attr("encode")("utf-8", "replace"));
  return {bytes.c_str(), bytes.size()};
}

std::optional<std::string> load_optional(nb::handle text) {
  return text.is_none() ? std::nullopt : std::optional(load_string(text));
}

Scalar load_scalar(nb::handle value) {
  if (value.is_none()) return {};
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
  if (nb::isinstance<nb::str>(value)) return load_string(value);
  return nb::cast<double>(value);
}

std::vector<int> load_numbers(nb::handle numbers) {
  std::vector<int> loaded;
  for (const nb::handle number : numbers) loaded.push_back(nb::cast<int>(number));
  return loaded;
}

// The names are in the order of the enumeration.
template <class Enumeration>
Enumeration load_choice(nb::handle name, std::initializer_list<const char*> names) {
  int index = 0;
  for (const char* each : names) {
    if (PyUnicode_Check(name.ptr()) && PyUnicode_CompareWithASCIIString(name.ptr(), each) == 0) {
      return Enumeration(index);
    }
    ++index;
  }
  throw nb::value_error(nb::str("unknown choice {!r}").format(name).c_str());
}

Pattern load_pattern(nb::handle pattern) {
  Pattern loaded{load_choice<Pattern::Kind>(
                     pattern.attr("kind"), {"nowhere", "root", "child", "within", "test", "union"}),
                 load_numbers(pattern.attr("operands")),
                 {}};
  for (const nb::handle test : pattern.attr("tests")) {
    loaded.tests.push_back({nb::cast<int>(test.attr("kinds")), load_optional(test.attr("local")),
                            load_optional(test.attr("prefix")), load_optional(test.attr("uri"))});
  }
  return loaded;
}

FoldSpec load_fold(nb::handle fold) {
  return {load_choice<FoldKind>(fold.attr("name"),
                                {"any", "count", "sum", "max", "min", "first", "set", "timeline"}),
          nb::cast<bool>(fold.attr("rising")), nb::cast<bool>(fold.attr("forward")),
          nb::cast<uint32_t>(fold.attr("cap"))};
}

TransducerSpec load_transducer(nb::handle transducer) {
  TransducerSpec spec;
  spec.kind = load_string(transducer.attr("kind"));
  spec.name = load_string(transducer.attr("name"));
  spec.inputs = load_numbers(transducer.attr("inputs"));
  spec.constant = load_scalar(transducer.attr("constant"));
  spec.fold = load_fold(transducer.attr("fold"));
  spec.watch = nb::cast<int>(transducer.attr("watch"));
  spec.guard = nb::cast<int>(transducer.attr("guard"));
  spec.own = nb::cast<int>(transducer.attr("own"));
  spec.context = nb::cast<int>(transducer.attr("context"));
  spec.instant = nb::cast<bool>(transducer.attr("instant"));
  for (const nb::handle stage : transducer.attr("stages")) {
    spec.stages.push_back(
        {nb::cast<int>(stage.attr("predicate")), nb::cast<uint32_t>(stage.attr("limit")),
         nb::cast<bool>(stage.attr("needs_last")), nb::cast<bool>(stage.attr("from_far_end"))});
  }
  for (const nb::handle each : transducer.attr("parameters")) {
    spec.parameters.push_back(load_scalar(each));
  }
  return spec;
}

Scalar call_python(const std::string& name, const std::vector<std::string_view>& arguments) {
  const nb::gil_scoped_acquire gil;
  static const nb::handle functions =
      nb::object(nb::module_::import_("spex.plan.functions").attr("FUNCTIONS")).release();
  nb::list texts;
  for (const std::string_view text : arguments) texts.append(nb::str(text.data(), text.size()));
  return load_scalar(functions[name.c_str()](*texts));
}

}  // namespace

Network load_network(nb::handle network) {
  Network loaded;
  for (const nb::handle each : network.attr("transducers")) {
    loaded.transducers.push_back(load_transducer(each));
  }
  for (const nb::handle each : network.attr("patterns")) {
    loaded.patterns.push_back(load_pattern(each));
  }
  loaded.result_kinds = nb::cast<int>(network.attr("result_kinds"));
  loaded.call_host = call_python;
  return loaded;
}

Delivery load_delivery(nb::handle delivery) {
  Delivery loaded;
  loaded.format = load_choice<Delivery::Format>(delivery.attr("format"),
                                                {"matches", "plain", "text", "json", "count"});
  const auto terminator = nb::cast<nb::bytes>(delivery.attr("terminator"));
  loaded.terminator.assign(terminator.c_str(), terminator.size());
  loaded.label = load_optional(delivery.attr("label"));
  const auto clamped = [](nb::handle number) {
    uint64_t value;
    return nb::try_cast(number, value) ? value : UINT64_MAX / 2;
  };
  if (const nb::object count = delivery.attr("max_count"); !count.is_none()) {
    loaded.max_count = clamped(count);
  }
  loaded.unordered = nb::cast<bool>(delivery.attr("unordered"));
  loaded.max_memory = clamped(delivery.attr("max_memory"));
  return loaded;
}

}  // namespace spex
