// `identity` and `path`: which node this is. The readable twins are in spex/network/.
#include <algorithm>
#include <string>
#include <unordered_map>

#include "engine/machine.hpp"
#include "results/markup.hpp"

namespace spex {

namespace {

struct Identity final : Transducer {
  using Transducer::Transducer;
  Value annotate(const Node& node) override {
    declarations.truncate(0);
    if (node.kind == kElement && node.tag->has_bindings())
      append_inherited_declarations(declarations, *node.tag);
    const uint64_t inherited = std::ranges::count(declarations.view(), '"') / 2;
    const uint64_t line = static_cast<Machine&>(stream).output().line_of(node);
    std::string text = std::to_string(node.ordinal);
    for (const uint64_t number : {uint64_t(node.kind), node.offset(), line, inherited}) {
      text.append(1, ' ').append(std::to_string(number));
    }
    return runtime.string(text);
  }
  Buffer declarations;
};

std::string test_of(const Node& node) {
  const std::string local(node.name->local), uri(node.binding ? node.binding->uri : "");
  switch (node.kind) {
    case kElement:
      return "Q{" + uri + "}" + local;
    case kAttribute:
      return uri.empty() ? "@" + local : "@Q{" + uri + "}" + local;
    case kNamespace:
      return "namespace::" + (local.empty()
                                  ? "*[Q{http://www.w3.org/2005/xpath-functions}local-name()=\"\"]"
                                  : local);
    case kText:
      return "text()";
    case kComment:
      return "comment()";
    case kInstruction:
      return "processing-instruction(" + std::string(node.name->qualified) + ")";
    default:
      return "";
  }
}

class Path final : public Transducer {
 public:
  using Transducer::Transducer;

  void start(const Node& node) override {
    if (node.kind & (kAttribute | kNamespace)) return;
    levels_.resize(node.depth);
    std::string step = test_of(node);
    if (node.depth) {
      const uint64_t position = ++levels_.back().children[step];
      step.append(1, '[').append(std::to_string(position)).push_back(']');
    }
    levels_.push_back({std::move(step), {}});
  }

 private:
  struct Level {
    std::string step;
    std::unordered_map<std::string, uint64_t> children;  // how many have passed each test
  };

  Value annotate(const Node& node) override {
    if (!node.depth) return runtime.string("/");
    std::string text;
    for (size_t depth = 0; depth < node.depth; ++depth) text.append(levels_[depth].step) += '/';
    text += node.kind & (kAttribute | kNamespace) ? test_of(node) : levels_[node.depth].step;
    return runtime.string(text);
  }

  std::vector<Level> levels_;
};

const Kind kIdentity("identity", make<Identity>), kPath("path", make<Path>);

}  // namespace

}  // namespace spex
