// Objects that Python's own functions make.
#pragma once

#include <nanobind/nanobind.h>

namespace spex {

// Owns what such a function has returned, or throws its error.
inline nanobind::object checked(PyObject* made) {
  if (!made) throw nanobind::python_error();
  return nanobind::steal(made);
}

}  // namespace spex
