// A single-byte encoding as UTF-8, without the GIL that Python's codecs would hold.
#include <cstring>

#include "bind/bytes.hpp"
#include "bind/gil.hpp"
#include "bind/module.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

constexpr size_t kBlock = 32, kEntry = 4;

bool is_ascii(const char* block) {
  uint64_t words[kBlock / 8];
  std::memcpy(words, block, kBlock);
  return !((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080);
}

// Null at a byte that the encoding does not define.
char* recode(std::string_view text, const char* table, char* out) {
  for (; !text.empty(); text.remove_prefix(std::min(kBlock, text.size()))) {
    if (text.size() >= kBlock && is_ascii(text.data())) {
      out = static_cast<char*>(std::memcpy(out, text.data(), kBlock)) + kBlock;
      continue;
    }
    for (const unsigned char byte : text.substr(0, kBlock)) {
      const char* const entry = table + kEntry * byte;
      if (!entry[kEntry - 1]) return nullptr;
      std::memcpy(out, entry, kEntry);
      out += entry[kEntry - 1];
    }
  }
  return out;
}

// `table` has four bytes for each byte: its UTF-8, padded to three, and the length of that.
nb::object single_bytes_as_utf8(nb::handle data, nb::bytes table) {
  if (table.size() != 256 * kEntry) throw nb::value_error("the table needs 1,024 bytes");
  const BytesView view(data);
  const std::string_view text = *view;
  PyObject* bytes = PyBytes_FromStringAndSize(nullptr, 3 * text.size() + kEntry);
  if (!bytes) throw nb::python_error();
  char *const begin = PyBytes_AS_STRING(bytes), *end;
  {
    const WithoutGil release;
    end = recode(text, table.c_str(), begin);
  }
  if (_PyBytes_Resize(&bytes, end ? end - begin : 0) != 0) throw nb::python_error();
  const nb::object utf8 = nb::steal(bytes);
  return end ? utf8 : nb::none();
}

const ModulePart kRecoding([](nb::module_& module) {
  module.def("single_bytes_as_utf8", single_bytes_as_utf8);
});

}  // namespace

}  // namespace spex
