// Arrow's PyCapsule interface:
// https://arrow.apache.org/docs/format/CDataInterface/PyCapsuleInterface.html
#include "tables/arrow.hpp"

#include <cerrno>

#include "bind/batches.hpp"
#include "bind/module.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

template <class T>
nb::capsule capsule_of(T exported, const char* name) {
  return nb::capsule(new T(exported), name, [](void* pointer) noexcept {
    const std::unique_ptr<T> owned(static_cast<T*>(pointer));
    if (owned->release) owned->release(owned.get());
  });
}

// Takes its batches from a Python iterator. The consumer may call from any thread.
struct BatchStream {
  static BatchStream& of(ArrowArrayStream* stream) {
    return *static_cast<BatchStream*>(stream->private_data);
  }

  template <class Work>
  int reporting(Work work) {
    const nb::gil_scoped_acquire gil;
    try {
      work();
      return 0;
    } catch (const nb::python_error& failure) {
      const nb::object words =
          nb::str("{}: {}").format(failure.type().attr("__name__"), failure.value());
      error = nb::bytes(words.attr("encode")("utf-8", "replace")).c_str();
    } catch (const std::exception& failure) {
      error = failure.what();
    }
    return EIO;
  }

  static int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
    return of(stream).reporting([&] { *out = export_schema(of(stream).schema); });
  }
  static int get_next(ArrowArrayStream* stream, ArrowArray* out) {
    BatchStream& self = of(stream);
    if (!self.error.empty()) return EIO;  // A failure must not look like the end.
    return self.reporting([&] {
      const nb::object next = nb::steal(PyIter_Next(self.batches.ptr()));
      if (PyErr_Occurred()) throw nb::python_error();
      *out = next.is_valid() ? export_batch(nb::cast<BatchHandle&>(next).batch) : ArrowArray{};
    });
  }
  static const char* get_last_error(ArrowArrayStream* stream) { return of(stream).error.c_str(); }
  static void release(ArrowArrayStream* stream) {
    stream->release = nullptr;
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire gil;
    delete &of(stream);
  }

  const Schema schema;
  const nb::object batches;
  std::string error = {};
};

void bind_arrow(nb::module_& module) {
  module.def("arrow_stream", [](nb::handle columns, nb::handle batches) {
    return capsule_of(ArrowArrayStream{BatchStream::get_schema, BatchStream::get_next,
                                       BatchStream::get_last_error, BatchStream::release,
                                       new BatchStream{load_schema(columns), nb::iter(batches)}},
                      "arrow_array_stream");
  });
}

const ModulePart kArrow(bind_arrow);

}  // namespace

nb::tuple arrow_capsules(const std::shared_ptr<Batch>& batch) {
  return nb::make_tuple(capsule_of(export_schema(*batch->schema), "arrow_schema"),
                        capsule_of(export_batch(batch), "arrow_array"));
}

}  // namespace spex
