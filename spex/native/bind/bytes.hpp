// Python's bytes, seen without a copy.
#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

namespace spex {

class BytesView {
 public:
  explicit BytesView(nanobind::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_SIMPLE) != 0) throw nanobind::python_error();
  }
  BytesView(const BytesView&) = delete;
  ~BytesView() { PyBuffer_Release(&view_); }
  std::string_view operator*() const {
    return {static_cast<const char*>(view_.buf), size_t(view_.len)};
  }

 private:
  Py_buffer view_;
};

// Binds the functions of spex.source.declarations.Search.
void bind_byte_searches(nanobind::module_& module);

}  // namespace spex
