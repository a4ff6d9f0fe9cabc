// From the plain values of a plan in Python to those of C++.
#pragma once

#include <nanobind/nanobind.h>

#include "engine/network.hpp"

namespace spex {

// A file's name may hold bytes that are no UTF-8.
inline std::string load_string(nanobind::handle text) {
  Py_ssize_t size;
  if (const char* const utf8 = PyUnicode_AsUTF8AndSize(text.ptr(), &size))
    return {utf8, utf8 + size};
  PyErr_Clear();
  const auto bytes = nanobind::cast<nanobind::bytes>(text.attr("encode")("utf-8", "replace"));
  return {bytes.c_str(), bytes.size()};
}

inline std::optional<std::string> load_optional(nanobind::handle text) {
  return text.is_none() ? std::nullopt : std::optional(load_string(text));
}

inline Scalar load_scalar(nanobind::handle value) {
  if (value.is_none()) return {};
  if (nanobind::isinstance<nanobind::bool_>(value)) return nanobind::cast<bool>(value);
  if (nanobind::isinstance<nanobind::str>(value)) return load_string(value);
  return nanobind::cast<double>(value);
}

template <class T>
T load_field(nanobind::handle record, const char* name) {
  if constexpr (std::is_same_v<T, std::string>) {
    return load_string(record.attr(name));
  } else {
    return nanobind::cast<T>(record.attr(name));
  }
}

template <class Load>
auto load_list(nanobind::handle items, Load load) {
  std::vector<decltype(load(items))> loaded;
  for (const nanobind::handle each : items) loaded.push_back(load(each));
  return loaded;
}

template <class T = int>
std::vector<T> load_numbers(nanobind::handle numbers) {
  return load_list(numbers, [](nanobind::handle each) { return nanobind::cast<T>(each); });
}

// The names are in the order of the enumeration.
template <class Enumeration>
Enumeration load_choice(nanobind::handle name, std::initializer_list<const char*> names) {
  int index = 0;
  for (const char* each : names) {
    if (PyUnicode_Check(name.ptr()) && PyUnicode_CompareWithASCIIString(name.ptr(), each) == 0) {
      return Enumeration(index);
    }
    ++index;
  }
  throw nanobind::value_error(nanobind::str("unknown choice {!r}").format(name).c_str());
}

inline Relation load_relation(nanobind::handle name) {
  return load_choice<Relation>(
      name, {"self", "parent", "ancestor", "preceding-sibling", "preceding", "child", "attribute",
             "descendant", "following-sibling", "following"});
}

inline NodeTest load_test(nanobind::handle test) {
  return {load_field<int>(test, "kinds"), load_optional(test.attr("local")),
          load_optional(test.attr("prefix")), load_optional(test.attr("uri"))};
}

}  // namespace spex
