// Shows tests what the scanner delivers, as tuples.
#include <nanobind/stl/string_view.h>

#include "bind/reading.hpp"
#include "scan/scanner.hpp"

namespace nb = nanobind;

namespace spex {
namespace {

class TokenRecorder {
 public:
  TokenRecorder(nb::handle reading, nb::handle warn, std::string_view kernel)
      : scanner(*this, options(reading, warn, kernel)) {}

  static ScanOptions options(nb::handle reading, nb::handle warn, std::string_view kernel) {
    ScanOptions options = scan_options(reading, warn);
    options.kernel = &kernel_named(kernel);
    return options;
  }

  void start_element(StartTag& tag) {
    nb::list attributes, declarations;
    for (size_t i = 0; i < tag.attribute_count(); ++i) {
      attributes.append(nb::make_tuple(tag.attribute_name(i).qualified,
                                       uri(tag.attribute_binding(i)), tag.attribute_value(i),
                                       tag.attribute_is_id(i), tag.attribute_offset(i)));
    }
    for (const Binding* own : tag.own_bindings()) {
      declarations.append(nb::make_tuple(std::string_view(own->prefix), uri(own)));
    }
    record("start", tag.name().qualified, uri(tag.binding()), tag.offset(), attributes,
           declarations);
  }
  void end_element(const Name&) { record("end"); }
  bool wants_text() const { return records_text; }
  void text(std::string_view piece, uint64_t offset) { record("text", piece, offset); }
  void comment(std::string_view text, uint64_t offset) { record("comment", text, offset); }
  void instruction(std::string_view target, std::string_view data, uint64_t offset) {
    record("instruction", target, data, offset);
  }

  nb::list recorded;
  bool records_text = true;
  size_t stop_after = 0;  // so many tuples; 0 for never
  Scanner<TokenRecorder> scanner;

 private:
  static std::string_view uri(const Binding* binding) {
    return binding ? std::string_view(binding->uri) : "";
  }

  template <class... Fields>
  void record(const Fields&... fields) {
    recorded.append(nb::make_tuple(fields...));
    if (recorded.size() == stop_after) scanner.stop();
  }
};

}  // namespace

void bind_token_recorder(nb::module_& module) {
  nb::class_<TokenRecorder>(module, "TokenRecorder")
      .def(nb::init<nb::handle, nb::handle, std::string_view>())
      .def("feed", [](TokenRecorder& self,
                      nb::bytes chunk) { self.scanner.feed({chunk.c_str(), chunk.size()}); })
      .def("close", [](TokenRecorder& self) { self.scanner.close(); })
      .def("reset",
           [](TokenRecorder& self, nb::handle reading, nb::handle warn, std::string_view kernel) {
             self.scanner.reset(TokenRecorder::options(reading, warn, kernel));
             self.recorded = nb::list();
           })
      .def_ro("recorded", &TokenRecorder::recorded)
      .def_rw("records_text", &TokenRecorder::records_text)
      .def_rw("stop_after", &TokenRecorder::stop_after)
      .def_prop_ro("bytes", [](const TokenRecorder& self) { return self.scanner.bytes(); })
      .def_prop_ro("tokens", [](const TokenRecorder& self) { return self.scanner.tokens(); });
}

}  // namespace spex
