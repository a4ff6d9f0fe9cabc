// The skimmer and the ruler, which find places to cut a file.
#include "bind/bytes.hpp"
#include "bind/gil.hpp"
#include "bind/module.hpp"
#include "splits/skimmer.hpp"

namespace nb = nanobind;

namespace spex {
namespace {

nb::object to_python(const std::optional<Skimmer::Span>& span) {
  return span ? nb::object(nb::make_tuple(span->first, span->second)) : nb::none();
}

// The fields of spex.driver.skimming.Stride.
nb::object to_python(const Skimmer::Stride& stride) {
  nb::list opened;
  for (const Skimmer::Span& span : stride.opened) opened.append(to_python(span));
  return nb::make_tuple(stride.end, stride.utf8_bytes, stride.newlines, stride.last_line_characters,
                        stride.closed, nb::tuple(opened), to_python(stride.declaration),
                        to_python(stride.doctype));
}

std::string load_widths(const nb::bytes& widths) {
  if (widths.size() != 0 && widths.size() != 256) throw nb::value_error("widths");
  return {widths.c_str(), widths.size()};
}

template <class Reader>
auto feed(Reader& self, nb::handle data) {
  const BytesView view(data);
  const WithoutGil release;
  return self.feed(*view);
}

void bind_splits(nb::module_& module) {
  nb::class_<Ruler>(module, "Ruler")
      .def("__init__",
           [](Ruler* self, nb::bytes widths, uint64_t offset, uint64_t line, uint64_t column) {
             new (self) Ruler(load_widths(widths), offset, line, column);
           })
      .def("feed", feed<Ruler>)
      .def("place",
           [](const Ruler& self) { return nb::make_tuple(self.offset, self.line, self.column); });
  nb::class_<Skimmer>(module, "Skimmer")
      .def("__init__",
           [](Skimmer* self, uint64_t start, uint64_t stop, nb::bytes widths) {
             new (self) Skimmer(start, stop, load_widths(widths));
           })
      .def("feed", feed<Skimmer>)
      .def("is_done", &Skimmer::is_done)
      .def("whole", [](const Skimmer& self) { return to_python(self.whole()); })
      .def("to_cut",
           [](const Skimmer& self) {
             return self.to_cut() ? to_python(*self.to_cut()) : nb::none();
           })
      .def("declarations", [](const Skimmer& self) -> nb::object {
        if (self.declarations().size() == Skimmer::kMostDeclarations) return nb::none();
        nb::list all;
        for (const std::string& each : self.declarations()) {
          all.append(nb::bytes(each.data(), each.size()));
        }
        return all;
      });
}

const ModulePart kSplits(bind_splits);

}  // namespace
}  // namespace spex
