#include "bind/reading.hpp"

#include <stdexcept>

#include "scan/kernel.hpp"

namespace nb = nanobind;

namespace spex {
namespace {

// The fields of spex.options.Reading, which is a tuple.
enum ReadingField {
  kStrict,
  kRecover,
  kDtd,
  kFolder,
  kMaxDepth,
  kMaxNameBytes,
  kMaxAttributes,
  kMaxTokenBytes,
  kMaxExpansion,
  kIsOwnXml,
};

nb::module_ problems() { return nb::module_::import_("spex.source.problems"); }

// An excerpt may end inside a character.
nb::str to_python(std::string_view text) {
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), "ignore");
  if (!decoded) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

std::string from_python(nb::handle text) {
  const auto bytes = nb::cast<nb::bytes>(text.attr("encode")("utf-8", "backslashreplace"));
  return {bytes.c_str(), bytes.size()};
}

// A reference that may be dropped without the GIL.
class SharedObject {
 public:
  explicit SharedObject(nb::handle object = {}) : object_(nb::borrow(object)) {}
  SharedObject(const SharedObject&) = delete;
  SharedObject& operator=(const SharedObject&) = delete;
  ~SharedObject() {
    const nb::handle object = object_.release();
    if (!object || !nb::is_alive()) return;
    nb::gil_scoped_acquire gil;
    object.dec_ref();
  }
  nb::object& operator*() { return object_; }

 private:
  nb::object object_;
};

// Runs `call` with the GIL, and throws Python's Problem as the scanner's.
template <class Call>
auto in_python(Call call) {
  nb::gil_scoped_acquire gil;
  try {
    return call();
  } catch (nb::python_error& error) {
    if (!error.matches(problems().attr("Problem"))) throw;
    Problem problem{from_python(error.value().attr("code"))};
    for (nb::handle detail : error.value().attr("details")) {
      problem.details.push_back(from_python(detail));
    }
    problem.distance = nb::cast<size_t>(error.value().attr("at"));
    throw problem;
  }
}

// Wraps spex.source.dtd.model.Dtd.
class PythonDtd final : public Dtd {
 public:
  explicit PythonDtd(nb::handle dtd) : dtd_(dtd) {
    is_repaired = nb::cast<bool>(dtd.attr("is_repaired"));
    for (auto [element, rules] : nb::cast<nb::dict>(dtd.attr("attributes"))) {
      for (auto [name, rule] : nb::cast<nb::dict>(rules)) {
        const std::string type = from_python(rule.attr("type"));
        AttributeRule& added = attributes.emplace_back(
            AttributeRule{from_python(element), from_python(name), type == "ID", type == "CDATA"});
        const nb::object value = rule.attr("default");
        if (!value.is_none()) added.default_value = from_python(value);
      }
    }
  }

  bool wraps(nb::handle dtd) { return dtd.is(*dtd_); }

  Entity entity(std::string_view name) override {
    return in_python([&] {
      const nb::object found = (*dtd_).attr("entity")(to_python(name));
      const auto text = nb::cast<nb::bytes>(found.attr("text"));
      Entity entity{{text.c_str(), text.size()},
                    nb::cast<uint64_t>(found.attr("size")),
                    nb::cast<bool>(found.attr("needs_parsing"))};
      entity.is_external = nb::cast<bool>(found.attr("is_external"));
      const std::string repair = from_python(found.attr("repair"));
      if (repair == "html-entity") entity.repair = Repair::kHtmlEntity;
      if (repair == "unknown-entity") entity.repair = Repair::kUnknownEntity;
      return entity;
    });
  }

 private:
  SharedObject dtd_;
};

class PythonHost final : public ScanHost {
 public:
  PythonHost(nb::handle reading, nb::handle warn) : reading_(reading), warn_(warn) {}

  std::optional<Doctype> read_doctype(std::string_view more, bool final, bool standalone) override {
    return in_python([&]() -> std::optional<Doctype> {
      const nb::object found =
          doctypes().attr("feed")(nb::bytes(more.data(), more.size()), final, standalone);
      if (found.is_none()) return {};
      return Doctype{nb::cast<size_t>(found[0]), wrap(found[1])};
    });
  }

  std::shared_ptr<Dtd> implied_dtd() override {
    return in_python([&] { return wrap(doctypes().attr("implied")()); });
  }

  void report(const RepairCounts& repairs) override {
    nb::gil_scoped_acquire gil;
    nb::dict counts;
    size_t index = 0;
    for (nb::handle kind : problems().attr("REPAIRS")) counts[kind] = repairs.by_kind.at(index++);
    (*warn_)(problems().attr("repair_report")(counts));
  }

  void note_include(std::string_view href) override {
    if (++includes_ > kMostWarnings) return;
    nb::gil_scoped_acquire gil;
    (*warn_)(problems().attr("include_warning")(to_python(href), *reading_));
  }

 private:
  static constexpr uint64_t kMostWarnings = 10;  // OneOfMany.MOST

  // Imported on demand, because most documents have no DOCTYPE.
  nb::handle doctypes() {
    if (!(*doctypes_).is_valid()) {
      *doctypes_ =
          nb::module_::import_("spex.source.dtd.doctypes").attr("Doctypes")(*reading_, *warn_);
    }
    return *doctypes_;
  }

  std::shared_ptr<Dtd> wrap(const nb::object& dtd) {
    if (!last_dtd_ || !last_dtd_->wraps(dtd)) last_dtd_ = std::make_shared<PythonDtd>(dtd);
    return last_dtd_;
  }

  SharedObject reading_, warn_, doctypes_;
  std::shared_ptr<PythonDtd> last_dtd_;
  uint64_t includes_ = 0;
};

void raise_in_python(const ScanError& error) {
  nb::list details;
  for (const std::string& detail : error.details) details.append(to_python(detail));
  const nb::object element =
      error.element.empty() ? nb::none() : nb::object(to_python(error.element));
  const nb::object raised =
      problems().attr("error_for")(to_python(error.code), details,
                                   nb::make_tuple(error.line, error.column, error.offset, element),
                                   to_python(error.root), to_python(error.opening));
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

const Kernel& chosen_kernel() {
  try {
    return default_kernel();
  } catch (const std::invalid_argument& unknown) {
    PyErr_SetString(nb::module_::import_("spex.errors").attr("SpexError").ptr(), unknown.what());
    throw nb::python_error();
  }
}

}  // namespace

ScanOptions scan_options(nb::handle reading, nb::handle warn) {
  const auto fields = nb::cast<nb::tuple>(reading);
  if (fields.size() <= kIsOwnXml) throw nb::type_error("expected a spex.options.Reading");
  const auto field = [&](size_t index) { return nb::handle(fields[index]); };
  // A limit too large for 64 bits is no limit, and a negative one allows nothing.
  const auto limit = [&](ReadingField index) -> uint64_t {
    const Py_ssize_t value = PyNumber_AsSsize_t(field(index).ptr(), nullptr);
    if (value == -1 && PyErr_Occurred()) throw nb::python_error();
    return value < 0 ? 0 : value;
  };
  return {.strict = static_cast<bool>(nb::bool_(field(kStrict))),
          .recover = static_cast<bool>(nb::bool_(field(kRecover))),
          .has_own_dtd = !field(kDtd).is_none(),
          .is_own_xml = static_cast<bool>(nb::bool_(field(kIsOwnXml))),
          .max_depth = limit(kMaxDepth),
          .max_name_bytes = limit(kMaxNameBytes),
          .max_attributes = limit(kMaxAttributes),
          .max_token_bytes = limit(kMaxTokenBytes),
          .max_expansion = limit(kMaxExpansion),
          .host = std::make_shared<PythonHost>(reading, warn),
          .kernel = &chosen_kernel()};
}

void bind_reading(nb::module_& module) {
  module.def(
      "kernel_name", [] { return to_python(chosen_kernel().name); }, "The kernel that is in use.");
  module.def(
      "kernel_names",
      [] {
        nb::list names;
        for (const Kernel& kernel : available_kernels()) names.append(to_python(kernel.name));
        return names;
      },
      "The kernels that this machine can run, the fastest first.");
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const ScanError& error) {
      try {
        raise_in_python(error);
      } catch (nb::python_error& failure) {
        failure.restore();
      }
    }
  });
}

}  // namespace spex
