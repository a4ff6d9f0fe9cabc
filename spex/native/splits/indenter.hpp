// Indents one result, which it reads twice. The readable twin is spex/output/indenting.py.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spex {

// Both readings must get the same pieces. Each call returns how many bytes it has used: the rest
// is markup that is cut.
class Indenter {
 public:
  size_t survey(std::string_view piece);
  size_t write(std::string_view piece, std::string& out);

 private:
  std::vector<bool> is_verbatim_;  // for each start tag that is no leaf's
  std::vector<size_t> open_;
  bool is_childless_ = false;

  size_t starts_ = 0, depth_ = 0;
  size_t verbatim_depth_ = 0;  // within the outermost element that stays as it is
  bool has_begun_ = false;
};

}  // namespace spex
