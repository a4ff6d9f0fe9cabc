// The native engine as spex.engine describes it.
#include "bind/engine.hpp"

#include <Python.h>
#include <structmember.h>

#include "bind/batches.hpp"
#include "bind/bytes.hpp"
#include "bind/gil.hpp"
#include "bind/module.hpp"
#include "bind/network.hpp"
#include "bind/reading.hpp"
#include "bind/results.hpp"
#include "engine/machine.hpp"
#include "scan/scanner.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace spex {

nb::object to_python_text(std::string_view text) {
  PyObject* const string = PyUnicode_DecodeUTF8(text.data(), text.size(), "replace");
  if (!string) throw nb::python_error();
  return nb::steal(string);
}

nb::object to_python_scalar(const Value& value) {
  if (value.is_none() || value.is_future()) return nb::none();
  if (value.is_string()) return to_python_text(value.string());
  return value.is_number() ? nb::cast(value.number()) : nb::cast(value.is_true());
}

namespace {

constexpr size_t kMostNames = 5000;

[[noreturn]] void raise(const char* type, nb::handle message) {
  PyErr_SetObject(nb::module_::import_("spex.errors").attr(type).ptr(), message.ptr());
  throw nb::python_error();
}

// Makes spex.Match objects by filling their slots, which is several times as fast as calling it.
class MatchMaker {
 public:
  MatchMaker() : type_(nb::module_::import_("spex.match").attr("Match")) {
    size_t index = 0;
    for (const char* name : {"kind", "name", "value", "offset", "xml", "line", "_inherited"}) {
      const nb::object slot = type_.attr(name);
      offsets_[index++] = reinterpret_cast<PyMemberDescrObject*>(slot.ptr())->d_member->offset;
    }
    for (size_t bit = 0; bit < std::size(kinds_); ++bit) {
      kinds_[bit] = to_python_text(kind_name(NodeKind(1 << bit)));
    }
  }

  nb::list make(const Writer& writer) const {
    auto* const type = reinterpret_cast<PyTypeObject*>(type_.ptr());
    const auto between = [&](size_t begin, size_t end) {
      return writer.batch.view().substr(begin, end - begin);
    };
    nb::list matches;
    nb::object name;
    std::string_view name_text;
    size_t at = 0;
    for (const Writer::Match& each : writer.matches) {
      const std::string_view its_name = between(std::exchange(at, each.xml_end), each.name_end);
      if (!name.is_valid() || its_name != name_text) name = to_python_text(name_text = its_name);
      nb::object fields[] = {kinds_[std::countr_zero(unsigned(each.kind))],
                             name,
                             to_python_text(between(each.name_end, each.value_end)),
                             nb::int_(each.offset),
                             to_python_text(between(each.value_end, each.xml_end)),
                             nb::int_(each.line),
                             nb::int_(each.inherited)};
      const nb::object match = nb::steal(type->tp_alloc(type, 0));
      if (!match.is_valid()) throw nb::python_error();
      // Strings and numbers form no cycles, so the collector need not walk over matches.
      if (PyObject_IS_GC(match.ptr())) PyObject_GC_UnTrack(match.ptr());
      for (size_t index = 0; index < std::size(fields); ++index) {
        char* const slot = reinterpret_cast<char*>(match.ptr()) + offsets_[index];
        *reinterpret_cast<PyObject**>(slot) = fields[index].release().ptr();
      }
      matches.append(match);
    }
    return matches;
  }

 private:
  nb::object type_, kinds_[7];
  Py_ssize_t offsets_[7];
};

struct Worker {
  Worker(const Network& network, bool is_metered, ScanOptions options)
      : machine(network, is_metered), scanner(machine, std::move(options)) {
    machine.output().source = &scanner.input();
  }
  Machine machine;
  Scanner<Machine> scanner;
};

// The GIL guards everything here that changes.
struct Engine {
  Engine(nb::handle compiled, bool is_metered)
      : compiled(nb::borrow(compiled)),
        tables(nb::getattr(compiled, "tables", nb::none())),
        network(load_network(compiled.attr("network"))),
        is_metered(is_metered) {}

  const nb::object compiled, tables;
  const Network network;
  const bool is_metered;
  const MatchMaker match_maker;
  std::unique_ptr<Worker> idle;  // warm from an earlier pass
  nb::object last_delivery;
  Delivery loaded_delivery;
};

class Pass {
 public:
  Pass(nb::handle engine, nb::handle reading, nb::handle delivery, nb::handle warn)
      : owner_(nb::borrow(engine)),
        engine_(nb::cast<Engine&>(engine)),
        warn_(nb::borrow(warn)),
        delivery_(nb::borrow(delivery)) {
    if (!engine_.last_delivery.is(delivery)) {
      Delivery loaded = load_delivery(delivery);
      if (loaded.format == Delivery::kTotal) {
        loaded.has_strict_numbers = nb::cast<bool>(engine_.compiled.attr("is_strict"));
      }
      if (!engine_.tables.is_none()) {
        nb::list columns;
        for (const nb::handle table : engine_.tables) columns.append(table.attr("columns"));
        loaded.conversion = std::make_shared<Conversion>(load_conversion(columns, delivery));
      }
      engine_.loaded_delivery = std::move(loaded);
      engine_.last_delivery = nb::borrow(delivery);
    }
    Delivery chosen = engine_.loaded_delivery;
    ScanOptions options = scan_options(reading, warn);
    if ((worker_ = std::move(engine_.idle))) {
      worker_->scanner.reset(std::move(options));
    } else {
      worker_ = std::make_unique<Worker>(engine_.network, engine_.is_metered, std::move(options));
    }
    run(false, [&] {
      worker_->machine.begin_pass(std::move(chosen),
                                  {[this] { worker_->scanner.stop(); },
                                   [this](const Result& blocker) { warn_of_holding(blocker); },
                                   [this](std::string_view message) {
                                     const nb::gil_scoped_acquire gil;
                                     warn_(to_python_text(message));
                                   }});
    });
  }
  Pass(const Pass&) = delete;
  ~Pass() {
    Machine& machine = worker_->machine;
    const bool is_small = machine.peak_held_bytes < 1 << 20;
    if (!machine.is_finished() || !machine.output().is_at_rest() || !is_small) return;
    worker_->scanner.reset({});  // Its callbacks could lead back to the engine, in a cycle.
    engine_.idle = std::move(worker_);
  }

  void feed(nb::handle chunk, bool more_is_ready) {
    const BytesView view(chunk);
    const std::string_view bytes = *view;
    if (!is_over_)
      run(bytes.size() > kSmallChunk, [&] { worker_->scanner.feed(bytes, more_is_ready); });
  }

  void close() {
    if (is_over_) return;
    run(false, [&] {
      is_over_ = true;
      worker_->scanner.close();
      if (!worker_->machine.has_enough()) worker_->machine.end_pass();
    });
  }

  nb::list take_matches() {
    const nb::list matches = engine_.match_maker.make(advanced_output().writer);
    clear_batch();
    return matches;
  }

  nb::bytes take_lines() {
    const std::string_view batch = advanced_output().writer.batch.view();
    const nb::bytes lines(batch.data(), batch.size());
    clear_batch();
    return lines;
  }

  nb::object value() { return to_python_scalar(output().answer()); }

  uint64_t results() { return output().results(); }

  nb::dict statistics() {
    nb::dict figures;
    figures["spilled_bytes"] = output().spilled_bytes;
    figures["bytes"] = worker_->scanner.bytes();
    figures["tokens"] = worker_->scanner.tokens();
    figures["transducer_steps"] = worker_->machine.steps;
    figures["assumption_checks"] = worker_->machine.assumption_checks;
    figures["unconfirmed_assumptions"] = worker_->machine.unconfirmed_assumptions;
    figures["peak_held_bytes"] = worker_->machine.peak_held_bytes;
    for (const auto& [name, figure] : output().figures()) figures[name] = figure;
    return figures;
  }

  nb::list loads() {
    refuse_second_thread();
    nb::list loads;
    if (const Meter* const meter = worker_->machine.runtime.meter.get()) {
      for (const Meter::Load& each : meter->loads) {
        loads.append(nb::make_tuple(each.tokens, each.peak_stack_depth, each.peak_held_bytes));
      }
    }
    return loads;
  }

  nb::list names() {
    refuse_second_thread();
    nb::list names;
    for (const auto& entry : worker_->scanner.names().entries().subspan(1)) {
      if (names.size() == kMostNames) break;
      if (worker_->scanner.may_have(*entry)) names.append(to_python_text(entry->qualified));
    }
    return names;
  }

  nb::tuple place() {
    refuse_second_thread();
    const ScanError place = worker_->scanner.place();
    return nb::make_tuple(place.offset, place.line, place.column);
  }
  nb::list open_elements() {
    refuse_second_thread();
    nb::list offsets;
    for (const uint64_t offset : worker_->machine.open_elements()) offsets.append(offset);
    return offsets;
  }
  bool is_after_markup() {
    refuse_second_thread();
    return worker_->scanner.is_after_markup();
  }
  bool is_at_rest() {
    refuse_second_thread();
    return worker_->machine.is_at_rest();
  }
  void resume(uint64_t offset, uint64_t line, uint64_t column, uint64_t expanded) {
    if (!is_over_) run(false, [&] { worker_->scanner.resume(offset, line, column, expanded); });
  }
  nb::tuple expansion() {
    refuse_second_thread();
    const References& references = worker_->scanner.references();
    return nb::make_tuple(references.expanded(), references.headroom());
  }

  Output& advanced_output() {
    run(false, [&] { worker_->machine.output().advance(); });
    return output();
  }

  nb::handle delivery() const { return delivery_; }

  template <class Work>
  void run(bool without_gil, Work work) {
    refuse_second_thread();
    is_running_ = true;
    try {
      std::optional<WithoutGil> release;
      if (without_gil) release.emplace();
      work();
    } catch (...) {
      is_running_ = false;
      is_over_ = true;
      reword_error();
    }
    is_running_ = false;
    const std::string& lookalike = worker_->machine.runtime.lookalike;
    if (!lookalike.empty() && !std::exchange(has_warned_of_lookalike_, true)) {
      warn_(nb::module_::import_("spex.plan.values")
                .attr("lookalike_warning")(to_python_text(lookalike)));
    }
  }

 private:
  void refuse_second_thread() const {
    if (is_running_) throw std::runtime_error("a run is used by two threads at once");
  }
  Output& output() {
    refuse_second_thread();
    return worker_->machine.output();
  }

  [[noreturn]] void reword_error() {
    try {
      throw;
    } catch (const MemoryLimitError& error) {
      raise("LimitError", engine_.compiled.attr("memory").attr("limit_message")(error.max_memory));
    } catch (const InputError& error) {
      const ScanError at = worker_->scanner.place();
      const nb::object type = nb::module_::import_("spex.errors").attr(error.type.c_str());
      raise(error.type.c_str(), type(to_python_text(error.reason), at.line, at.column, at.offset));
    } catch (const SpillError& error) {
      raise("SourceError", to_python_text(error.what()));
    }
  }

  void clear_batch() {
    output().writer.batch.truncate(0);
    output().writer.matches.clear();
  }

  void warn_of_holding(const Result& blocker) {
    const nb::gil_scoped_acquire gil;
    warn_(engine_.compiled.attr("memory").attr("held_warning")(
        to_python_text(kind_name(blocker.kind)), to_python_text(blocker.name), blocker.offset));
  }

  const nb::object owner_;
  Engine& engine_;
  const nb::object warn_, delivery_;
  std::unique_ptr<Worker> worker_;
  bool is_running_ = false, is_over_ = false, has_warned_of_lookalike_ = false;
};

void bind_engine(nb::module_& module) {
  nb::class_<Pass>(module, "Pass")
      .def("feed", &Pass::feed, "chunk"_a, "more_is_ready"_a = false)
      .def("close", &Pass::close)
      .def("take_matches", &Pass::take_matches)
      .def("take_lines", &Pass::take_lines)
      .def("take_rows", take_rows, "at_least_bytes"_a = 0)
      .def("take_fields", take_fields, "at_least_bytes"_a = 0)
      .def("shed", shed_records, "table"_a, "share"_a)
      .def("waiting_records", waiting_records)
      .def("take_outlets", take_outlets)
      .def("take_total", take_total)
      .def("lanes", lanes_of)
      .def("outline", outline_of)
      .def("value", &Pass::value)
      .def("results", &Pass::results)
      .def("loads", &Pass::loads)
      .def("names", &Pass::names)
      .def("place", &Pass::place)
      .def("open_elements", &Pass::open_elements)
      .def("is_after_markup", &Pass::is_after_markup)
      .def("is_at_rest", &Pass::is_at_rest)
      .def("resume", &Pass::resume, "offset"_a, "line"_a, "column"_a, "expanded"_a)
      .def("expansion", &Pass::expansion)
      .def("statistics", &Pass::statistics);
  nb::class_<Engine>(module, "Engine")
      .def(nb::init<nb::handle, bool>(), "compiled"_a, "is_metered"_a = false)
      .def("start", [](nb::handle engine, nb::handle reading, nb::handle delivery,
                       nb::handle warn) { return new Pass(engine, reading, delivery, warn); });
}

const ModulePart kEngine(bind_engine);

}  // namespace

Output& output_of(nb::handle pass) { return nb::cast<Pass&>(pass).advanced_output(); }

nb::handle delivery_of(nb::handle pass) { return nb::cast<Pass&>(pass).delivery(); }

void run_on(nb::handle pass, bool without_gil, const std::function<void()>& work) {
  nb::cast<Pass&>(pass).run(without_gil, work);
}

}  // namespace spex
