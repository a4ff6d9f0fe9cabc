// Batches of rows as spex.engine.Batch describes them.
#include "bind/batches.hpp"

#include <datetime.h>

#include <array>

#include "bind/columns.hpp"
#include "bind/engine.hpp"
#include "bind/gil.hpp"
#include "bind/module.hpp"
#include "bind/network.hpp"
#include "bind/objects.hpp"
#include "tables/values.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace spex {

static ColumnType load_type(nb::handle type) {
  static const std::map<std::string, ColumnType::Kind> kKinds = {
      {"int", ColumnType::kInt},         {"float", ColumnType::kFloat},
      {"bool", ColumnType::kBool},       {"timestamp", ColumnType::kTimestamp},
      {"date", ColumnType::kDate},       {"list", ColumnType::kList},
      {"decimal", ColumnType::kDecimal}, {"rows", ColumnType::kList},
      {"each", ColumnType::kList},       {"map", ColumnType::kMap},
      {"struct", ColumnType::kStruct}};
  const auto kind = kKinds.find(nb::str(type.attr("kind")).c_str());
  if (kind == kKinds.end()) return {};
  ColumnType loaded{kind->second, nb::cast<int>(type.attr("precision")),
                    nb::cast<int>(type.attr("scale"))};
  for (const nb::handle child : type.attr("children")) loaded.children.push_back(load_type(child));
  for (const nb::handle name : type.attr("names")) loaded.names.push_back(nb::str(name).c_str());
  loaded.format = TimeFormat(nb::str(type.attr("time_format")).c_str());
  return loaded;
}

Schema load_schema(nb::handle columns) {
  Schema schema;
  for (const nb::handle column : columns) {
    schema.push_back({nb::str(column.attr("name")).c_str(), load_type(column.attr("type"))});
  }
  return schema;
}

Conversion load_conversion(nb::handle tables, nb::handle delivery) {
  static const std::map<std::string, OnError> kPolicies = {
      {"error", OnError::kError}, {"null", OnError::kNull}, {"skip", OnError::kSkip}};
  const Delivery loaded = load_delivery(delivery);
  Conversion conversion{{},
                        kPolicies.at(nb::str(delivery.attr("on_error")).c_str()),
                        loaded.label,
                        loaded.line_numbers,
                        nb::cast<bool>(delivery.attr("trim"))};
  const nb::object with_places = nb::module_::import_("spex.output.places").attr("with_places");
  for (const nb::handle columns : tables) {
    conversion.schemas.push_back(
        std::make_shared<Schema>(load_schema(with_places(columns, delivery))));
  }
  return conversion;
}

namespace {

template <class Item>
nb::object make_list(size_t size, Item item) {
  nb::object list = checked(PyList_New(size));
  for (size_t index = 0; index < size; ++index) {
    PyList_SET_ITEM(list.ptr(), index, nb::object(item(index)).release().ptr());
  }
  return list;
}

nb::object time_object(int64_t microseconds, bool is_date) {
  if (!PyDateTimeAPI && !(PyDateTime_IMPORT)) throw nb::python_error();
  const Moment at(microseconds);
  if (is_date) return checked(PyDate_FromDate(at.year, at.month, at.day));
  return checked(PyDateTimeAPI->DateTime_FromDateAndTime(
      at.year, at.month, at.day, at.hour, at.minute, at.second, at.microsecond,
      PyDateTime_TimeZone_UTC, PyDateTimeAPI->DateTimeType));
}

nb::object decimal_object(Decimal number, int scale) {
  static nb::handle type;  // Importing can release the GIL, so no guard of a static may span it.
  if (!type) type = nb::object(nb::module_::import_("decimal").attr("Decimal")).release();
  Buffer text;
  append_decimal(text, number, scale);
  return type(to_python_text(text.view()));
}

nb::object value_of(const ColumnData& column, const ColumnType& type, size_t row, bool raw_time) {
  if (!column.valid[row]) return nb::none();
  switch (type.kind) {
    case ColumnType::kString:
      return to_python_text(column.string(row));
    case ColumnType::kFloat:
      return checked(PyFloat_FromDouble(column.floats[row]));
    case ColumnType::kBool:
      return nb::bool_(column.truths[row]);
    case ColumnType::kDate:
      return time_object(column.days[row] * kMicrosecondsPerDay, true);
    case ColumnType::kDecimal:
      return decimal_object(column.decimals[row], type.scale);
    case ColumnType::kList:
      return make_list(column.ends[row + 1] - column.ends[row], [&](size_t item) {
        return value_of(column.children[0], type.children[0], column.ends[row] + item, false);
      });
    case ColumnType::kStruct: {
      nb::dict fields;
      for (size_t index = 0; index < type.children.size(); ++index) {
        fields[to_python_text(type.names[index])] =
            value_of(column.children[index], type.children[index], row, false);
      }
      return fields;
    }
    case ColumnType::kMap: {
      nb::dict map;
      const ColumnData& entries = column.children[0];
      for (int32_t item = column.ends[row]; item < column.ends[row + 1]; ++item) {
        map[to_python_text(entries.children[0].string(item))] =
            value_of(entries.children[1], type.children[0].children[1], item, false);
      }
      return map;
    }
    case ColumnType::kTimestamp:
      if (!raw_time) return time_object(column.integers[row], false);
      [[fallthrough]];
    default:
      return checked(PyLong_FromLongLong(column.integers[row]));
  }
}

nb::object value_at(const Batch& batch, size_t row, size_t index, bool raw_time) {
  return value_of(batch.columns[index], (*batch.schema)[index].type, row, raw_time);
}

nb::object tuples(const BatchHandle& handle, bool raw_time) {
  const Batch& batch = *handle.batch;
  const bool has_lists = std::ranges::any_of(
      *batch.schema, [](const Heading& each) { return !each.type.children.empty(); });
  return make_list(batch.size(), [&](size_t row) {
    nb::object tuple = checked(PyTuple_New(batch.columns.size()));
    for (size_t index = 0; index < batch.columns.size(); ++index) {
      PyTuple_SET_ITEM(tuple.ptr(), index, value_at(batch, row, index, raw_time).release().ptr());
    }
    if (!has_lists) PyObject_GC_UnTrack(tuple.ptr());  // It can be part of no cycle.
    return tuple;
  });
}

nb::object columns(const BatchHandle& handle, bool raw_time) {
  const Batch& batch = *handle.batch;
  return make_list(batch.columns.size(), [&](size_t index) {
    return make_list(batch.size(),
                     [&](size_t row) { return value_at(batch, row, index, raw_time); });
  });
}

// Short texts such as keys repeat, and one object for them all is made and hashed once.
nb::object shared_texts(const ColumnData& column) {
  constexpr size_t kLongest = 32;
  struct Known {
    std::string_view text;
    nb::handle object;  // which the list owns
  };
  std::array<Known, 1024> cache;
  return make_list(column.size, [&](size_t row) -> nb::object {
    const std::string_view text = column.string(row);
    if (text.size() > kLongest) return to_python_text(text);
    uint32_t hash = 0;
    for (const char letter : text) hash = (hash + uint8_t(letter)) * 0x9E3779B1;
    Known& known = cache[hash >> 22];
    if (known.object && known.text == text) return nb::borrow(known.object);
    nb::object made = to_python_text(text);
    known = {text, made};
    return made;
  });
}

nb::object compact_columns(const BatchHandle& handle) {
  const Batch& batch = *handle.batch;
  return make_list(batch.columns.size(), [&](size_t index) {
    const ColumnData& column = batch.columns[index];
    const ColumnType::Kind kind = (*batch.schema)[index].type.kind;
    if (!column.null_count) {
      if (kind == ColumnType::kString) return shared_texts(column);
      if (kind == ColumnType::kFloat) return as_array(column.floats);
      if (kind == ColumnType::kInt || kind == ColumnType::kTimestamp) {
        return as_array(column.integers);
      }
    }
    return make_list(batch.size(), [&](size_t row) { return value_at(batch, row, index, true); });
  });
}

nb::object dicts(const BatchHandle& handle) {
  const Batch& batch = *handle.batch;
  std::vector<nb::object> keys;
  nb::dict blank;  // A copy of it needs no resizing.
  for (const Heading& heading : *batch.schema) {
    blank[keys.emplace_back(to_python_text(heading.name))] = nb::none();
  }
  return make_list(batch.size(), [&](size_t row) {
    nb::object dict = checked(PyDict_Copy(blank.ptr()));
    for (size_t index = 0; index < keys.size(); ++index) {
      const nb::object value = value_at(batch, row, index, false);
      if (PyDict_SetItem(dict.ptr(), keys[index].ptr(), value.ptr())) throw nb::python_error();
    }
    return dict;
  });
}

nb::object offsets(const BatchHandle& handle) {
  const std::vector<uint64_t>& all = handle.batch->offsets;
  return make_list(all.size(), [&](size_t row) { return nb::int_(all[row]); });
}

nb::tuple text(const BatchHandle& handle, const nb::str& format, bool guard) {
  const std::string name = format.c_str();
  Buffer out;
  size_t guarded = 0;
  if (const WithoutGil release; name == "jsonl") {
    append_json_lines(out, *handle.batch);
  } else {
    guarded = append_separated(out, *handle.batch, name == "tsv" ? '\t' : ',', guard);
  }
  return nb::make_tuple(nb::bytes(out.data(), out.size()), guarded);
}

void bind_batches(nb::module_& module) {
  nb::class_<BatchHandle>(module, "RowBatch")
      .def_prop_ro("table", [](const BatchHandle& handle) { return handle.batch->table; })
      .def("__len__", [](const BatchHandle& handle) { return handle.batch->size(); })
      .def_prop_ro("nbytes", [](const BatchHandle& handle) { return handle.batch->byte_count(); })
      .def("__getstate__", [](const BatchHandle& handle) { return state_of(*handle.batch); })
      .def("__setstate__",
           [](BatchHandle& place, const nb::tuple& state) {
             new (&place) BatchHandle{batch_from(state)};
           })
      .def("tuples", tuples, "raw_time"_a = false)
      .def("columns", columns, "raw_time"_a = false)
      .def("compact_columns", compact_columns)
      .def("dicts", dicts)
      .def("offsets", offsets)
      .def("text", text, "format"_a, "guard"_a)
      .def(
          "__arrow_c_array__",
          [](const BatchHandle& handle, nb::handle) { return arrow_capsules(handle.batch); },
          "requested_schema"_a = nb::none());
}

const ModulePart kBatches(bind_batches);

}  // namespace

}  // namespace spex
