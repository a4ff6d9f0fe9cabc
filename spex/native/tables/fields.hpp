// Puts the fields of records into discovered columns. The readable twin is spex/network/batches.py.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "results/buffer.hpp"

namespace spex {

struct FieldColumn {
  std::string path;
  bool is_list;
};

// Of packed rows with one cell of fields, as all of the following take them.
size_t count_records(std::string_view packed);
// How often each path occurs at most in one of the first records, in the order of their coming.
std::vector<std::pair<std::string_view, size_t>> most_per_record(std::string_view packed,
                                                                 size_t first);

class FieldSpreader {
 public:
  explicit FieldSpreader(std::vector<FieldColumn> columns);
  FieldSpreader(const FieldSpreader&) = delete;

  // Repacks rows of one cell of fields. Returns the paths of the values that found no place, each
  // once. They lie in `packed`.
  std::vector<std::string_view> spread(std::string_view packed, Buffer& out) const;

 private:
  const std::vector<FieldColumn> columns_;
  std::unordered_map<std::string_view, size_t> places_;
};

}  // namespace spex
