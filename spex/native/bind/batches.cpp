// Batches of rows as spex.tables.batches describes them.
#include "bind/batches.hpp"

#include <datetime.h>

#include "bind/bytes.hpp"
#include "bind/engine.hpp"
#include "bind/module.hpp"
#include "tables/fields.hpp"
#include "tables/records.hpp"
#include "tables/values.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace spex {

Schema load_schema(nb::handle columns) {
  static const std::map<std::string, ColumnType> kTypes = {
      {"int", ColumnType::kInt},   {"float", ColumnType::kFloat},
      {"bool", ColumnType::kBool}, {"timestamp", ColumnType::kTimestamp},
      {"date", ColumnType::kDate}, {"list", ColumnType::kList}};
  Schema schema;
  for (const nb::handle column : columns) {
    const auto type = kTypes.find(nb::str(column.attr("type")).c_str());
    schema.push_back({nb::str(column.attr("name")).c_str(),
                      type == kTypes.end() ? ColumnType::kString : type->second});
  }
  return schema;
}

namespace {

nb::object checked(PyObject* made) {
  if (!made) throw nb::python_error();
  return nb::steal(made);
}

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

nb::object value_at(const Batch& batch, size_t row, size_t index, bool raw_time) {
  const ColumnData& column = batch.columns[index];
  if (!column.valid[row]) return nb::none();
  switch ((*batch.schema)[index].type) {
    case ColumnType::kString:
      return to_python_text(column.string(row));
    case ColumnType::kFloat:
      return checked(PyFloat_FromDouble(column.floats[row]));
    case ColumnType::kBool:
      return nb::bool_(column.truths[row]);
    case ColumnType::kDate:
      return time_object(column.days[row] * kMicrosecondsPerDay, true);
    case ColumnType::kList:
      return make_list(column.list_ends[row + 1] - column.list_ends[row], [&](size_t item) {
        return to_python_text(column.string(column.list_ends[row] + item));
      });
    case ColumnType::kTimestamp:
      if (!raw_time) return time_object(column.integers[row], false);
      [[fallthrough]];
    default:
      return checked(PyLong_FromLongLong(column.integers[row]));
  }
}

nb::object tuples(const BatchHandle& handle, bool raw_time) {
  const Batch& batch = *handle.batch;
  const bool has_lists = std::ranges::count(*batch.schema, ColumnType::kList, &Heading::type);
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
  if (const nb::gil_scoped_release release; name == "jsonl") {
    append_json_lines(out, *handle.batch);
  } else {
    guarded = append_separated(out, *handle.batch, name == "tsv" ? '\t' : ',', guard);
  }
  return nb::make_tuple(nb::bytes(out.data(), out.size()), guarded);
}

class RowUnpacker {
 public:
  RowUnpacker(nb::handle tables, const nb::str& on_error) {
    for (const nb::handle each : tables) {
      schemas_.push_back(std::make_shared<Schema>(load_schema(each)));
    }
    const std::string name = on_error.c_str();
    on_error_ = name == "null" ? OnError::kNull : name == "skip" ? OnError::kSkip : OnError::kError;
  }

  nb::object unpack(nb::handle packed) const {
    const BytesView view(packed);
    std::vector<Unpacked> tables;
    {
      const nb::gil_scoped_release release;
      tables = unpack_rows(*view, schemas_, on_error_);
    }
    return make_list(tables.size(), [&](size_t index) {
      const Unpacked& table = tables[index];
      nb::object fault = nb::none();
      if (const auto& at = table.first_fault) {
        fault = nb::make_tuple(at->record, at->offset, at->column, to_python_text(at->text));
      }
      return nb::make_tuple(BatchHandle{table.batch}, table.records, table.shed, table.faulty,
                            fault);
    });
  }

 private:
  std::vector<std::shared_ptr<const Schema>> schemas_;
  OnError on_error_;
};

void make_spreader(FieldSpreader* place, nb::handle columns) {
  std::vector<FieldColumn> loaded;
  for (const nb::handle column : columns) {
    loaded.push_back(
        {nb::str(column.attr("xpath")).c_str(), column.attr("type").equal(nb::str("list"))});
  }
  new (place) FieldSpreader(std::move(loaded));
}

nb::tuple spread(const FieldSpreader& spreader, nb::handle packed) {
  const BytesView view(packed);
  Buffer out;
  const std::vector<std::string_view> paths = spreader.spread(*view, out);
  return nb::make_tuple(nb::bytes(out.data(), out.size()), make_list(paths.size(), [&](size_t at) {
                          return to_python_text(paths[at]);
                        }));
}

void bind_batches(nb::module_& module) {
  nb::class_<BatchHandle>(module, "RowBatch")
      .def_prop_ro("table", [](const BatchHandle& handle) { return handle.batch->table; })
      .def("__len__", [](const BatchHandle& handle) { return handle.batch->size(); })
      .def("tuples", tuples, "raw_time"_a = false)
      .def("columns", columns, "raw_time"_a = false)
      .def("dicts", dicts)
      .def("offsets", offsets)
      .def("text", text, "format"_a, "guard"_a)
      .def(
          "__arrow_c_array__",
          [](const BatchHandle& handle, nb::handle) { return arrow_capsules(handle.batch); },
          "requested_schema"_a = nb::none());
  nb::class_<RowUnpacker>(module, "RowUnpacker")
      .def(nb::init<nb::handle, const nb::str&>())
      .def("unpack", &RowUnpacker::unpack);
  nb::class_<FieldSpreader>(module, "FieldSpreader")
      .def("__init__", make_spreader)
      .def("spread", spread);
  module.def("shed_records", [](nb::handle pass, size_t table, double share) {
    shed_records(output_of(pass), table, share);
  });
}

const ModulePart kBatches(bind_batches);

}  // namespace

}  // namespace spex
