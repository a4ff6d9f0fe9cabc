#include "bind/bytes.hpp"

#include <optional>

#include "bind/gil.hpp"
#include "scan/kernel.hpp"
#include "transducers/functions.hpp"

namespace nb = nanobind;

namespace spex {

namespace {

constexpr size_t kStride = 4096;
constexpr size_t kLongSearch = 1 << 20;  // A shorter one ends before another thread could wake.

// `search` gets data[start:end] and the marker. Its answer becomes an index into the data, or -1.
template <class Search>
ptrdiff_t search_in(nb::handle data, nb::handle marker, size_t start, size_t end, Search search) {
  const BytesView all(data), wanted(marker);
  const std::string_view head = (*all).substr(0, end);
  if (start > head.size()) return -1;
  std::optional<WithoutGil> release;
  if (head.size() - start > kLongSearch) release.emplace();
  const size_t found = search(head.substr(start), *wanted);
  return found == head.npos ? -1 : start + found;
}

size_t find_last_text(std::string_view text, std::string_view part) {
  for (size_t end = text.size(); end > 0;) {
    const size_t start = end - std::min(end, kStride);
    const std::string_view stretch = text.substr(start, end - start + part.size() - 1);
    if (find_text(stretch, part) != text.npos) return start + stretch.rfind(part);
    end = start;
  }
  return text.npos;
}

size_t find_rare_markup(std::string_view text) {
  size_t at = text.empty() ? 0 : default_kernel().skip_to_rare_markup(text.data(), text.size() - 1);
  for (; at + 1 < text.size(); ++at) {
    if (text[at] == '<' && (text[at + 1] == '!' || text[at + 1] == '?')) return at;
  }
  return text.npos;
}

}  // namespace

void bind_byte_searches(nb::module_& module) {
  module.def("find_bytes", [](nb::handle data, nb::handle marker, size_t start) {
    return search_in(data, marker, start, SIZE_MAX, find_text);
  });
  module.def("find_rare_markup", [](nb::handle data) {
    return search_in(data, nb::bytes(""), 0, SIZE_MAX, [](std::string_view text, std::string_view) {
      return find_rare_markup(text);
    });
  });
  module.def("find_last_bytes", [](nb::handle data, nb::handle marker, size_t start, size_t end) {
    return search_in(data, marker, start, end, find_last_text);
  });
}

}  // namespace spex
