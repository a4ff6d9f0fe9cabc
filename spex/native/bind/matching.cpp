// What a pass of many queries offers besides its batches: see `Lanes` in spex/engine.py.
#include "bind/engine.hpp"
#include "bind/module.hpp"
#include "bind/results.hpp"
#include "matching/outputs.hpp"

namespace nb = nanobind;

namespace spex::matching {

namespace {

template <class Numbers>
nb::list to_list(const Numbers& numbers) {
  nb::list list;
  for (const auto number : numbers) list.append(number);
  return list;
}

struct Lanes {
  explicit Lanes(nb::handle pass) : pass(nb::borrow(pass)) {}
  Outputs& outputs() const { return dynamic_cast<Outputs&>(output_of(pass)); }

  nb::list take_owners(size_t count) {
    std::deque<uint32_t>& owners = outputs().owners;
    const auto end = owners.begin() + std::min(count, owners.size());
    const nb::list taken = to_list(std::ranges::subrange(owners.begin(), end));
    owners.erase(owners.begin(), end);
    return taken;
  }

  nb::list take_answers() {
    nb::list taken;
    for (const auto& [query, answer] : std::exchange(outputs().answers, {})) {
      taken.append(nb::make_tuple(query, to_python_scalar(answer)));
    }
    return taken;
  }

  nb::list take_documents() {
    nb::list taken;
    for (const auto& [offset, line, queries] : std::exchange(outputs().documents, {})) {
      taken.append(nb::make_tuple(offset, line, to_list(queries)));
    }
    return taken;
  }

  nb::object record_from(uint64_t offset) {
    const Records::Start* const start = outputs().records.first_from(offset);
    if (!start) return nb::none();
    const std::string tags = start->open_tags ? *start->open_tags : "";
    return nb::make_tuple(start->offset, start->line, nb::bytes(tags.data(), tags.size()));
  }

  const nb::object pass;
};

void bind_lanes(nb::module_& module) {
  nb::class_<Lanes>(module, "Lanes")
      .def("take_owners", &Lanes::take_owners)
      .def("take_answers", &Lanes::take_answers)
      .def("take_documents", &Lanes::take_documents)
      .def("record_from", &Lanes::record_from)
      .def("forget_records", [](Lanes& lanes) { lanes.outputs().records.forget(); })
      .def("counts", [](Lanes& lanes) { return to_list(lanes.outputs().counts); })
      .def("retire", [](Lanes& lanes, uint32_t query) { lanes.outputs().retire(query); })
      .def("is_decided", [](Lanes& lanes) { return lanes.outputs().is_decided(); });
}

const ModulePart kLanes(bind_lanes);

}  // namespace

}  // namespace spex::matching

nb::object spex::lanes_of(nb::handle pass) { return nb::cast(matching::Lanes(pass)); }
