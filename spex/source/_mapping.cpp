// The module spex.source._mapping: a stretch of a file as a buffer, without a copy.
//
// Reading a mapping raises SIGBUS once the file has become shorter. Python's mmap would end the
// process then. Here the mapping is replaced by zeros, which are no XML, and says so afterwards.
#include <Python.h>
#include <signal.h>
#include <sys/mman.h>

#include <atomic>

namespace {

// The signal handler reads these, so they are never freed.
struct Slot {
  std::atomic<bool> is_taken, has_failed;
  std::atomic<char*> begin;
  std::atomic<size_t> size;
};
Slot slots[1024];
struct sigaction earlier_action;

void on_bus_error(int signal, siginfo_t* info, void*) {
  for (Slot& slot : slots) {
    char* const begin = slot.begin;
    if (!begin || uintptr_t(info->si_addr) - uintptr_t(begin) >= slot.size) continue;
    slot.has_failed = true;
    const int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS;
    if (mmap(begin, slot.size, PROT_READ, flags, -1, 0) != MAP_FAILED) return;
  }
  sigaction(signal, &earlier_action, nullptr);
  raise(signal);
}

struct Mapping {
  PyObject_HEAD Slot* slot;
};

Slot& slot_of(PyObject* mapping) { return *reinterpret_cast<Mapping*>(mapping)->slot; }

Slot* take_slot() {
  for (Slot& slot : slots) {
    if (!slot.is_taken.exchange(true)) return &slot;
  }
  errno = ENOMEM;
  return nullptr;
}

PyObject* make(PyTypeObject* type, PyObject* arguments, PyObject*) {
  int descriptor;
  long long offset;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(arguments, "iLn", &descriptor, &offset, &size)) return nullptr;
  Slot* const slot = take_slot();
  if (!slot) return PyErr_SetFromErrno(PyExc_OSError);
  void* const begin = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, offset);
  PyObject* const mapping =
      begin == MAP_FAILED ? PyErr_SetFromErrno(PyExc_OSError) : type->tp_alloc(type, 0);
  if (!mapping) {
    if (begin != MAP_FAILED) munmap(begin, size);
    slot->is_taken = false;
    return nullptr;
  }
  madvise(begin, size, MADV_SEQUENTIAL);
  slot->has_failed = false;
  slot->size = size;
  slot->begin = static_cast<char*>(begin);
  reinterpret_cast<Mapping*>(mapping)->slot = slot;
  return mapping;
}

void destroy(PyObject* mapping) {
  Slot& slot = slot_of(mapping);
  munmap(slot.begin.exchange(nullptr), slot.size);
  slot.is_taken = false;
  PyTypeObject* const type = Py_TYPE(mapping);
  type->tp_free(mapping);
  Py_DECREF(type);
}

int get_buffer(PyObject* mapping, Py_buffer* view, int flags) {
  const Slot& slot = slot_of(mapping);
  return PyBuffer_FillInfo(view, mapping, slot.begin, slot.size, true, flags);
}

PyObject* has_failed(PyObject* mapping, PyObject*) {
  return PyBool_FromLong(slot_of(mapping).has_failed);
}

PyMethodDef methods[] = {{"has_failed", has_failed, METH_NOARGS, nullptr}, {}};
PyType_Slot type_slots[] = {{Py_tp_new, reinterpret_cast<void*>(make)},
                            {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                            {Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
                            {Py_tp_methods, methods},
                            {}};
PyType_Spec type_spec = {"spex.source._mapping.Mapping", sizeof(Mapping), 0, Py_TPFLAGS_DEFAULT,
                         type_slots};
PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "_mapping", nullptr, -1, nullptr, nullptr, nullptr, nullptr, nullptr};

}  // namespace

PyMODINIT_FUNC PyInit__mapping() {
  [[maybe_unused]] static const int once = [] {
    struct sigaction action = {};
    action.sa_sigaction = on_bus_error;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    return sigaction(SIGBUS, &action, &earlier_action);
  }();
  PyObject* const module = PyModule_Create(&definition);
  PyObject* const type = module ? PyType_FromSpec(&type_spec) : nullptr;
  const bool is_added = type && PyModule_AddObjectRef(module, "Mapping", type) == 0;
  Py_XDECREF(type);
  if (is_added) return module;
  Py_XDECREF(module);
  return nullptr;
}
