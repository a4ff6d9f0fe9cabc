// A flow's state as MessagePack, with no call into Python for a tuple. The readable twin, which
// gives the same bytes, is spex/flow/codec.py.
#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "bind/bytes.hpp"
#include "bind/module.hpp"
#include "bind/objects.hpp"
#include "results/buffer.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

// The first byte of a value. A family has one for each width, from the narrowest on.
enum Marker : uint8_t {
  kShortMap = 0x80,
  kShortArray = 0x90,
  kShortText = 0xa0,
  kNull = 0xc0,
  kFalse = 0xc2,
  kTrue = 0xc3,
  kBytes8 = 0xc4,
  kTag = 0xc7,  // an extension, whose length is 0 and whose type is the tag
  kDouble = 0xcb,
  kUnsigned8 = 0xcc,
  kSigned8 = 0xd0,
  kText8 = 0xd9,
  kArray16 = 0xdc,
  kMap16 = 0xde,
  kShortNegative = 0xe0,
};

constexpr int kTupleTag = 1, kDeepest = 500;

class Packer {
 public:
  explicit Packer(nb::handle split) : split_(split) {}

  nb::bytes pack(nb::handle value) {
    out_.truncate(0);
    add(value.ptr(), 0);
    return nb::bytes(out_.data(), out_.size());
  }

 private:
  void add(PyObject* value, int depth) {
    if (PyLong_CheckExact(value) && add_integer(value)) return;
    if (PyUnicode_CheckExact(value)) return add_text(value);
    if (value == Py_None) return out_.append(char(kNull));
    if (PyBool_Check(value)) return out_.append(char(value == Py_True ? kTrue : kFalse));
    if (PyFloat_CheckExact(value)) {
      return put<8>(kDouble, std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(value)));
    }
    if (PyBytes_CheckExact(value)) {
      put_unsigned(kBytes8, length(PyBytes_GET_SIZE(value)));
      return out_.append({PyBytes_AS_STRING(value), size_t(PyBytes_GET_SIZE(value))});
    }
    if (++depth > kDeepest) throw nb::value_error("recursion limit exceeded");
    if (PyTuple_CheckExact(value)) return add_array(value, kTupleTag, depth);
    // `split` runs Python code, which may change a list or a dict. So they are copied.
    if (PyList_CheckExact(value)) return add_array(checked(PyList_AsTuple(value)).ptr(), 0, depth);
    if (PyDict_CheckExact(value)) return add_map(checked(PyDict_Items(value)), depth);
    const nb::object tagged = split_(nb::handle(value));
    const nb::object parts = tagged[1];
    add_array(checked(PySequence_Tuple(parts.ptr())).ptr(), nb::cast<int8_t>(tagged[0]), depth);
  }

  bool add_integer(PyObject* value) {
    int overflow;
    const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow) {
      const uint64_t large = PyLong_AsUnsignedLongLong(value);
      if (PyErr_Occurred()) return PyErr_Clear(), false;
      put_unsigned(kUnsigned8, large);
    } else if (number >= -32 && number <= INT8_MAX) {
      out_.append(char(number));
    } else if (number > 0) {
      put_unsigned(kUnsigned8, number);
    } else if (number >= INT8_MIN) {
      put<1>(kSigned8, number);
    } else if (number >= INT16_MIN) {
      put<2>(kSigned8 + 1, number);
    } else if (number >= INT32_MIN) {
      put<4>(kSigned8 + 2, number);
    } else {
      put<8>(kSigned8 + 3, number);
    }
    return true;
  }

  void add_text(PyObject* value) {
    if (PyUnicode_IS_COMPACT_ASCII(value)) {
      return add_utf8(static_cast<const char*>(PyUnicode_DATA(value)), PyUnicode_GET_LENGTH(value));
    }
    const nb::object utf8 = checked(PyUnicode_AsEncodedString(value, "utf-8", "surrogatepass"));
    add_utf8(PyBytes_AS_STRING(utf8.ptr()), PyBytes_GET_SIZE(utf8.ptr()));
  }

  void add_utf8(const char* text, size_t size) {
    size < 32 ? out_.append(char(kShortText + size)) : put_unsigned(kText8, length(size));
    out_.append({text, size});
  }

  // With the tag 0, it is a plain array.
  void add_array(PyObject* tuple, int tag, int depth) {
    const Py_ssize_t size = PyTuple_GET_SIZE(tuple);
    put_count(kShortArray, kArray16, size + (tag != 0));
    if (tag) put<2>(kTag, tag);
    for (Py_ssize_t index = 0; index < size; ++index) add(PyTuple_GET_ITEM(tuple, index), depth);
  }

  void add_map(const nb::object& items, int depth) {
    put_count(kShortMap, kMap16, nb::len(items));
    for (const nb::handle item : items) {
      add(PyTuple_GET_ITEM(item.ptr(), 0), depth);
      add(PyTuple_GET_ITEM(item.ptr(), 1), depth);
    }
  }

  void put_count(int short_marker, int marker, size_t count) {
    if (count < 16) return out_.append(char(short_marker + count));
    count <= UINT16_MAX ? put<2>(marker, count) : put<4>(marker + 1, length(count));
  }

  void put_unsigned(int family, uint64_t number) {
    if (number <= UINT8_MAX) return put<1>(family, number);
    if (number <= UINT16_MAX) return put<2>(family + 1, number);
    number <= UINT32_MAX ? put<4>(family + 2, number) : put<8>(family + 3, number);
  }

  template <int kWidth>
  void put(int marker, uint64_t number) {
    char* const to = out_.extend(1 + kWidth);
    to[0] = char(marker);
    for (int at = 1; at <= kWidth; ++at) to[at] = char(number >> 8 * (kWidth - at));
  }

  static uint32_t length(uint64_t size) {
    if (size > UINT32_MAX) throw nb::value_error("a value has over 4 GB");
    return uint32_t(size);
  }

  nb::handle split_;
  Buffer out_;
};

// Reads what a Packer has written.
class Unpacker {
 public:
  Unpacker(std::string_view data, nb::handle build) : rest_(data), build_(build) {}

  bool is_at_end() const { return rest_.empty(); }

  nb::object next(int depth) {
    const int marker = int(number(1));
    if (marker < kShortMap || marker >= kShortNegative) return integer(int8_t(marker));
    if (marker < kShortArray) return map(marker - kShortMap, depth);
    if (marker < kShortText) return array(marker - kShortArray, depth);
    if (marker < kNull) return text(marker - kShortText);
    switch (marker) {
      case kNull:
        return nb::none();
      case kFalse:
      case kTrue:
        return nb::bool_(marker == kTrue);
      case kDouble:
        return checked(PyFloat_FromDouble(std::bit_cast<double>(number(8))));
      case kUnsigned8:
        return integer(number(1));
      case kUnsigned8 + 1:
        return integer(number(2));
      case kUnsigned8 + 2:
        return integer(number(4));
      case kUnsigned8 + 3:
        return checked(PyLong_FromUnsignedLongLong(number(8)));
      case kSigned8:
        return integer(int8_t(number(1)));
      case kSigned8 + 1:
        return integer(int16_t(number(2)));
      case kSigned8 + 2:
        return integer(int32_t(number(4)));
      case kSigned8 + 3:
        return integer(int64_t(number(8)));
      case kText8:
      case kText8 + 1:
      case kText8 + 2:
        return text(number(1 << (marker - kText8)));
      case kBytes8:
      case kBytes8 + 1:
      case kBytes8 + 2:
        return bytes(number(1 << (marker - kBytes8)));
      case kArray16:
      case kArray16 + 1:
        return array(number(2 << (marker - kArray16)), depth);
      case kMap16:
      case kMap16 + 1:
        return map(number(2 << (marker - kMap16)), depth);
      default:
        damaged();
    }
  }

  // Goes into a tuple, and gives its length.
  size_t enter_tuple() {
    const int marker = int(number(1));
    const bool is_short = marker >= kShortArray && marker < kShortText;
    if (!is_short && marker != kArray16 && marker != kArray16 + 1) damaged();
    const size_t size = is_short ? marker - kShortArray : number(2 << (marker - kArray16));
    if (!size || size > rest_.size() || number(3) != (kTag << 16 | kTupleTag)) damaged();
    return size - 1;
  }

  void skip_stamp() {
    const int marker = int(number(1));
    if (marker == kDouble) {
      take(8);
    } else if (marker >= kUnsigned8 && marker < kSigned8) {
      take(1 << (marker - kUnsigned8));
    } else if (marker >= kShortMap) {
      damaged();
    }
  }

  [[noreturn]] static void damaged() { throw nb::value_error("packed data is damaged"); }

 private:
  static nb::object integer(int64_t number) { return checked(PyLong_FromLongLong(number)); }

  nb::object text(size_t size) {
    return checked(PyUnicode_DecodeUTF8(take(size).data(), size, "surrogatepass"));
  }

  nb::object bytes(size_t size) { return nb::bytes(take(size).data(), size); }

  nb::object array(size_t size, int depth) {
    if (++depth > kDeepest || size > rest_.size()) damaged();
    if (!size || uint8_t(rest_[0]) != kTag)
      return checked(PySequence_List(tuple(size, depth).ptr()));
    const int tag = uint8_t(take(3)[2]);
    nb::object parts = tuple(size - 1, depth);
    return tag == kTupleTag ? parts : build_(tag, parts);
  }

  // The collector would only find out later that a tuple of plain values is in no cycle.
  nb::object tuple(size_t size, int depth) {
    nb::object made = checked(PyTuple_New(size));
    bool is_plain = true;
    for (size_t index = 0; index < size; ++index) {
      PyObject* const item = next(depth).release().ptr();
      PyTuple_SET_ITEM(made.ptr(), index, item);
      is_plain &=
          PyTuple_CheckExact(item) ? !PyObject_GC_IsTracked(item) : !PyType_IS_GC(Py_TYPE(item));
    }
    if (is_plain && size) PyObject_GC_UnTrack(made.ptr());
    return made;
  }

  nb::object map(size_t size, int depth) {
    if (++depth > kDeepest) damaged();
    nb::dict made;
    while (size--) {
      const nb::object key = next(depth);
      made[key] = next(depth);
    }
    return made;
  }

  uint64_t number(size_t width) {
    uint64_t value = 0;
    for (const char byte : take(width)) value = value << 8 | uint8_t(byte);
    return value;
  }

  std::string_view take(size_t size) {
    if (size > rest_.size()) damaged();
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
  nb::handle build_;
};

nb::bytes packed(nb::handle value, nb::handle split) { return Packer(split).pack(value); }

nb::list packed_until(const nb::list& values, nb::handle split, int64_t size) {
  Packer packer(split);
  nb::list all;
  for (size_t index = 0; index < values.size() && size >= 0; ++index) {
    const nb::bytes data = packer.pack(nb::object(values[index]));
    size -= int64_t(data.size());
    all.append(data);
  }
  return all;
}

nb::object unpacked(nb::handle data, nb::handle build) {
  const BytesView view(data);
  Unpacker unpacker(*view, build);
  nb::object value = unpacker.next(0);
  if (!unpacker.is_at_end()) Unpacker::damaged();
  return value;
}

// The readable twin of this one is in spex/flow/spilling/sorter.py.
nb::list columns_of_results(const nb::list& results, nb::handle build) {
  const nb::object items = checked(PyList_AsTuple(results.ptr()));
  std::vector<nb::list> columns;
  for (const nb::handle item : items) {
    const BytesView view(item);
    Unpacker result(*view, build);
    result.enter_tuple();
    result.skip_stamp();
    for (size_t left = result.enter_tuple(); left; --left) result.skip_stamp();
    const nb::object time = result.next(0);
    const size_t width = result.enter_tuple() + 2;
    if (columns.empty()) columns.resize(width);
    if (columns.size() != width) throw nb::value_error("the rows differ in length");
    columns[0].append(time);
    for (size_t index = 1; index < width; ++index) columns[index].append(result.next(0));
  }
  nb::list all;
  for (const nb::list& column : columns) all.append(column);
  return all;
}

const ModulePart kCodec([](nb::module_& module) {
  module.def("packed", packed, nb::arg().none(), nb::arg());
  module.def("packed_until", packed_until);
  module.def("unpacked", unpacked);
  module.def("columns_of_results", columns_of_results);
});

}  // namespace

}  // namespace spex
