// Loops over the columns of a flow's batches. The readable twin is spex/flow/kernels.py.
#include <algorithm>
#include <climits>
#include <cmath>

#include "bind/module.hpp"
#include "futures/exact_sum.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

constexpr Py_ssize_t kRowBytes = 300, kValueBytes = 56;

nb::object checked(PyObject* made) {
  if (!made) throw nb::python_error();
  return nb::steal(made);
}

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

bool has_null(nb::handle column) {
  for (PyObject* value : Values(column)) {
    if (value == Py_None) return true;
  }
  return false;
}

bool is_nan(PyObject* value) {
  return PyFloat_Check(value) && std::isnan(PyFloat_AS_DOUBLE(value));
}

nb::object without_nan(nb::handle column) {
  const Values values(column);
  if (std::none_of(values.begin(), values.end(), is_nan)) return nb::borrow(column);
  nb::list result;
  for (PyObject* value : values) result.append(nb::handle(is_nan(value) ? Py_None : value));
  return result;
}

bool is_sorted(nb::handle times) {
  long long last = LLONG_MIN;
  for (PyObject* value : Values(times)) {
    const long long time = PyLong_AsLongLong(value);
    if (time == -1 && PyErr_Occurred()) throw nb::python_error();
    if (time < last) return false;
    last = time;
  }
  return true;
}

nb::dict grouped(nb::handle key_column, nb::handle value_column) {
  const Values keys(key_column), values(value_column);
  if (keys.size() != values.size()) throw nb::value_error("the columns differ in length");
  nb::dict groups;
  for (size_t index = 0; index < keys.size(); ++index) {
    PyObject* group = PyDict_GetItemWithError(groups.ptr(), keys[index]);
    if (!group) {
      if (PyErr_Occurred()) throw nb::python_error();
      const nb::list first;
      if (PyDict_SetItem(groups.ptr(), keys[index], group = first.ptr())) throw nb::python_error();
    }
    if (values[index] != Py_None && PyList_Append(group, values[index])) throw nb::python_error();
  }
  return groups;
}

// As in ExactSum, two doubles take all the terms that they can hold without rounding.
nb::list condensed(nb::handle terms) {
  double high = 0, low = 0;
  nb::list parts;
  for (PyObject* value : Values(terms)) {
    const double term = PyFloat_CheckExact(value) ? PyFloat_AS_DOUBLE(value) : NAN;
    const double sum = high + term, error = rounding_error(high, term, sum);
    if (rounding_error(low, error, low + error) != 0) {
      parts.append(nb::handle(value));
    } else {
      high = sum;
      low += error;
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

void bind_columns(nb::module_& module) {
  module.def("has_null", has_null);
  module.def("without_nan", without_nan);
  module.def("is_sorted", is_sorted);
  module.def("grouped", grouped);
  module.def("condensed", condensed);
  module.def("weights", weights);
}

const ModulePart kColumns(bind_columns);

}  // namespace

}  // namespace spex
