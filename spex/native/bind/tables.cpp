// What Python takes from a pass of tables or of an outline: see spex/engine.py.
#include "bind/batches.hpp"
#include "bind/engine.hpp"
#include "bind/gil.hpp"
#include "bind/module.hpp"
#include "bind/results.hpp"
#include "tables/fields.hpp"
#include "tables/outline.hpp"
#include "tables/rows.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace spex {

namespace {

nb::object result_type(const char* name) { return nb::module_::import_("spex.engine").attr(name); }

nb::tuple to_python(const std::vector<size_t>& numbers) {
  nb::list all;
  for (const size_t number : numbers) all.append(number);
  return nb::tuple(all);
}

nb::object to_python(const Converted& table) {
  const std::optional<Fault>& at = table.first_fault;
  return result_type("Converted")(
      BatchHandle{table.batch}, table.records, table.shed, table.faulty,
      at ? result_type("Fault")(at->record, at->offset, at->column, to_python_text(at->text),
                                at->line ? nb::object(nb::int_(at->line)) : nb::none(),
                                to_python(at->fields))
         : nb::none());
}

nb::list to_python(const std::vector<Converted>& tables) {
  nb::list all;
  for (const Converted& table : tables) all.append(to_python(table));
  return all;
}

nb::object convert_packed(const nb::bytes& packed, nb::handle tables, nb::handle delivery) {
  const Conversion conversion = load_conversion(tables, delivery);
  const std::string_view rows(packed.c_str(), packed.size());
  std::vector<Converted> converted;
  try {
    const WithoutGil release;
    converted = convert_rows(rows, conversion);
  } catch (const FirstNumber& first) {
    return result_type("FirstNumber")(first.table, first.column, to_python_text(first.text),
                                      to_python(first.fields));
  }
  return to_python(converted);
}

// The rows of a pass, or null while fewer than `at_least_bytes` of them wait.
Rows* rows_with(nb::handle pass, size_t at_least_bytes) {
  Rows& rows = dynamic_cast<Rows&>(output_of(pass));
  if (at_least_bytes > rows.writer.full_at) {
    rows.writer.full_at = at_least_bytes;
    output_of(pass);  // Rows that have waited may fit now.
  }
  return rows.writer.batch.size() >= std::max<size_t>(at_least_bytes, 1) ? &rows : nullptr;
}

void bind_tables(nb::module_& module) { module.def("convert_rows", convert_packed); }

const ModulePart kTables(bind_tables);

}  // namespace

nb::object take_rows(nb::handle pass, size_t at_least_bytes) {
  Rows* const rows = rows_with(pass, at_least_bytes);
  if (!rows) return nb::list();
  Buffer& batch = rows->writer.batch;
  std::optional<std::vector<Converted>> tables;
  run_on(pass, batch.size() > kSmallChunk, [&] { tables = rows->convert_batch(); });
  if (tables) return to_python(*tables);
  const nb::bytes packed(batch.data(), batch.size());
  batch.truncate(0);
  return result_type("Unconverted")(packed, delivery_of(pass));
}

nb::object take_fields(nb::handle pass, size_t at_least_bytes) {
  Rows* const rows = rows_with(pass, at_least_bytes);
  if (!rows) return nb::none();
  Buffer& batch = rows->writer.batch;
  std::vector<CountedField> counted;
  run_on(pass, batch.size() > kSmallChunk, [&] { counted = count_fields(batch.view()); });
  batch.truncate(0);
  nb::dict fields;
  for (const CountedField& each : counted) {
    fields[to_python_text(each.path)] = nb::make_tuple(each.count, each.traits);
  }
  return fields;
}

void shed_records(nb::handle pass, size_t table, double share) {
  dynamic_cast<Rows&>(output_of(pass)).tables.at(table)->shed_share = share;
}

nb::tuple outline_of(nb::handle pass) {
  const nb::object counted = result_type("CountedPath");
  const Output& outline = output_of(pass);
  nb::list namespaces, paths;
  for (const auto& [prefix, uri] : declared_namespaces(outline)) {
    namespaces.append(nb::make_tuple(to_python_text(prefix), to_python_text(uri)));
  }
  for (const CountedPath& path : counted_paths(outline)) {
    const nb::bytes sample(path.sample.data(), path.sample.size());
    paths.append(counted(to_python_text(path.name), sample.attr("decode")("utf-8", "ignore"),
                         path.parent, path.count, path.parents, path.repeats, path.unlisted,
                         path.first_parent, path.last_parent));
  }
  return nb::make_tuple(namespaces, paths);
}

}  // namespace spex
