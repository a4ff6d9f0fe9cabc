// The skimmer, for spex/cluster/summaries.py.
#include "bind/bytes.hpp"
#include "bind/module.hpp"
#include "splits/skimmer.hpp"

namespace nb = nanobind;

namespace spex {
namespace {

nb::object to_python(const std::optional<Skimmer::Span>& span) {
  return span ? nb::object(nb::make_tuple(span->first, span->second)) : nb::none();
}

// The fields of spex.cluster.summaries.Change.
nb::object to_python(const Skimmer::Change& change) {
  nb::list opened;
  for (const Skimmer::Span& span : change.opened) opened.append(to_python(span));
  return nb::make_tuple(change.end, change.utf8_bytes, change.newlines, change.last_line_characters,
                        change.closed, nb::tuple(opened), to_python(change.declaration),
                        to_python(change.doctype));
}

void bind_splits(nb::module_& module) {
  nb::class_<Skimmer>(module, "Skimmer")
      .def("__init__",
           [](Skimmer* self, uint64_t start, uint64_t stop, nb::bytes widths) {
             if (widths.size() != 0 && widths.size() != 256) throw nb::value_error("widths");
             new (self) Skimmer(start, stop, {widths.c_str(), widths.size()});
           })
      .def("feed",
           [](Skimmer& self, nb::handle data) {
             const BytesView view(data);
             const nb::gil_scoped_release release;
             return self.feed(*view);
           })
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
