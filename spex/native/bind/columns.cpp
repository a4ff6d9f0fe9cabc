// Loops over the columns of a flow's batches. The readable twin is spex/flow/kernels.py.
#include "bind/columns.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <type_traits>

#include "bind/module.hpp"
#include "bind/objects.hpp"
#include "futures/exact_sum.hpp"
#include "tables/values.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

constexpr Py_ssize_t kRowBytes = 300, kValueBytes = 56;

// The values of any sequence. A list or a tuple is not copied, and batches never change theirs.
class Values {
 public:
  explicit Values(nb::handle sequence)
      : owner_(checked(PySequence_Fast(sequence.ptr(), "a column is a sequence"))) {}
  PyObject** begin() const { return PySequence_Fast_ITEMS(owner_.ptr()); }
  PyObject** end() const { return begin() + size(); }
  size_t size() const { return PySequence_Fast_GET_SIZE(owner_.ptr()); }
  PyObject* operator[](size_t index) const { return begin()[index]; }

 private:
  nb::object owner_;
};

nb::handle array_type() {
  static nb::handle type;  // Importing can release the GIL, so no guard of a static may span it.
  if (!type) type = nb::object(nb::module_::import_("array").attr("array")).release();
  return type;
}

template <class Number>
constexpr char kTypeCode = std::is_same_v<Number, double> ? 'd' : 'q';

template <class Number>
nb::object to_array(const std::vector<Number>& numbers) {
  nb::object array = array_type()(nb::str(&kTypeCode<Number>, 1));
  if (numbers.empty()) return array;
  char* const bytes = const_cast<char*>(reinterpret_cast<const char*>(numbers.data()));
  array.attr("frombytes")(
      checked(PyMemoryView_FromMemory(bytes, numbers.size() * sizeof(Number), PyBUF_READ)));
  return array;
}

// The numbers of a column, if it is an array of `Number`. They last as long as the column.
template <class Number>
std::optional<std::span<const Number>> numbers_of(nb::handle column) {
  if (!column.type().is(array_type())) return {};
  Py_buffer view;
  if (PyObject_GetBuffer(column.ptr(), &view, PyBUF_FORMAT | PyBUF_ND)) throw nb::python_error();
  const std::span numbers(static_cast<const Number*>(view.buf), view.len / sizeof(Number));
  const bool is_such = *view.format == kTypeCode<Number>;
  PyBuffer_Release(&view);
  return is_such ? std::optional(numbers) : std::nullopt;
}

bool has_null(nb::handle column) {
  if (column.type().is(array_type())) return false;
  const Values values(column);
  return std::find(values.begin(), values.end(), Py_None) != values.end();
}

bool is_nan(PyObject* value) {
  return PyFloat_Check(value) && std::isnan(PyFloat_AS_DOUBLE(value));
}

nb::object without_nan(nb::handle column) {
  const auto numbers = numbers_of<double>(column);
  if (numbers && std::ranges::all_of(*numbers, [](double each) { return each == each; })) {
    return nb::borrow(column);
  }
  const Values values(column);
  if (std::none_of(values.begin(), values.end(), is_nan)) return nb::borrow(column);
  nb::list result;
  for (PyObject* value : values) result.append(nb::handle(is_nan(value) ? Py_None : value));
  return result;
}

nb::tuple steps(nb::handle column) {
  std::vector<int64_t> copy;
  auto times = numbers_of<int64_t>(column);
  if (!times) {
    for (PyObject* time : Values(column)) copy.push_back(nb::cast<int64_t>(nb::handle(time)));
    times = copy;
  }
  int64_t least = 0, greatest = 0;
  for (size_t index = 1; index < times->size(); ++index) {
    const int64_t step = uint64_t((*times)[index]) - uint64_t((*times)[index - 1]);
    least = std::min(least, step);
    greatest = std::max(greatest, step);
  }
  return nb::make_tuple(least, greatest);
}

// The value of a key, which `make` gives if it is new.
template <class Make>
PyObject* entry(const nb::dict& groups, PyObject* key, Make make) {
  if (PyObject* known = PyDict_GetItemWithError(groups.ptr(), key)) return known;
  if (PyErr_Occurred()) throw nb::python_error();
  const nb::object made = make();
  if (PyDict_SetItem(groups.ptr(), key, made.ptr())) throw nb::python_error();
  return made.ptr();
}

template <class Number>
nb::dict grouped_numbers(const Values& keys, std::span<const Number> numbers) {
  nb::dict places, groups;
  std::vector<std::vector<Number>> parts;
  // A reader gives one object for equal keys, so most are known by their address.
  std::array<std::pair<PyObject*, size_t>, 1024> recent = {};
  for (size_t index = 0; index < keys.size(); ++index) {
    auto& [key, place] = recent[uintptr_t(keys[index]) / 16 % recent.size()];
    if (key != keys[index]) {
      key = keys[index];
      place = PyLong_AsSize_t(entry(places, key, [&] {
        parts.emplace_back();
        return nb::int_(parts.size() - 1);
      }));
    }
    parts[place].push_back(numbers[index]);
  }
  for (const auto [key, place] : places) groups[key] = as_array(parts[nb::cast<size_t>(place)]);
  return groups;
}

nb::dict grouped(nb::handle key_column, nb::handle column) {
  const Values keys(key_column);
  if (keys.size() != nb::len(column)) throw nb::value_error("the columns differ in length");
  if (const auto numbers = numbers_of<double>(column)) return grouped_numbers(keys, *numbers);
  if (const auto numbers = numbers_of<int64_t>(column)) return grouped_numbers(keys, *numbers);
  const Values values(column);
  nb::dict groups;
  for (size_t index = 0; index < keys.size(); ++index) {
    PyObject* group = entry(groups, keys[index], [] { return nb::list(); });
    if (values[index] != Py_None && PyList_Append(group, values[index])) throw nb::python_error();
  }
  return groups;
}

// As in ExactSum, two doubles take all the terms that they can hold without rounding.
nb::list condensed(nb::handle terms) {
  double high = 0, low = 0;
  const auto takes = [&](double term) {
    const double sum = high + term, error = rounding_error(high, term, sum);
    if (rounding_error(low, error, low + error) != 0) return false;
    high = sum;
    low += error;
    return true;
  };
  nb::list parts;
  if (const auto numbers = numbers_of<double>(terms)) {
    for (const double term : *numbers) {
      if (!takes(term)) parts.append(term);
    }
  } else {
    for (PyObject* term : Values(terms)) {
      if (!PyFloat_CheckExact(term) || !takes(PyFloat_AS_DOUBLE(term))) {
        parts.append(nb::handle(term));
      }
    }
  }
  parts.append(high);
  parts.append(low);
  return parts;
}

Py_ssize_t weight_of(nb::handle row) {
  Py_ssize_t weight = kRowBytes;
  for (PyObject* value : Values(row)) {
    weight += kValueBytes;
    if (PyUnicode_CheckExact(value)) {
      weight += PyUnicode_GET_LENGTH(value) * (PyUnicode_IS_ASCII(value) ? 1 : 4);
    } else if (PyTuple_Check(value) || PyList_Check(value) || PyDict_Check(value) ||
               PyBytes_Check(value)) {
      weight += nb::len(nb::repr(value));
    }
  }
  return weight;
}

nb::list weights(nb::handle rows) {
  nb::list all;
  for (PyObject* row : Values(rows)) all.append(weight_of(row));
  return all;
}

// The readable twin of this one is in spex/tables/spelling.py.
nb::list time_texts(nb::handle column) {
  nb::list texts;
  Buffer text;
  for (PyObject* value : Values(column)) {
    if (value == Py_None) {
      texts.append(nb::none());
      continue;
    }
    const int64_t time = PyLong_AsLongLong(value);
    if (time == -1 && PyErr_Occurred()) throw nb::python_error();
    if (!is_in_calendar(time)) throw std::overflow_error("date value out of range");
    text.truncate(0);
    append_timestamp(text, Moment(time));
    texts.append(nb::str(text.data(), text.size()));
  }
  return texts;
}

void bind_columns(nb::module_& module) {
  module.def("has_null", has_null);
  module.def("without_nan", without_nan);
  module.def("steps", steps);
  module.def("grouped", grouped);
  module.def("condensed", condensed);
  module.def("weights", weights);
  module.def("time_texts", time_texts);
}

const ModulePart kColumns(bind_columns);

}  // namespace

nb::object as_array(const std::vector<int64_t>& numbers) { return to_array(numbers); }
nb::object as_array(const std::vector<double>& numbers) { return to_array(numbers); }

}  // namespace spex
