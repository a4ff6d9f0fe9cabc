// The native twin of `Indenter` in spex/output/indenting.py.
#include "splits/indenter.hpp"

#include "bind/bytes.hpp"
#include "bind/module.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

const ModulePart kIndenter([](nb::module_& module) {
  nb::class_<Indenter>(module, "Indenter")
      .def(nb::init<>())
      .def("survey",
           [](Indenter& self, nb::handle piece) { return self.survey(*BytesView(piece)); })
      .def("write", [](Indenter& self, nb::handle piece) {
        std::string out;
        const size_t used = self.write(*BytesView(piece), out);
        return nb::make_tuple(used, nb::bytes(out.data(), out.size()));
      });
});

}  // namespace

}  // namespace spex
