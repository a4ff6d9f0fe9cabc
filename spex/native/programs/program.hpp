// The parts of a program: expressions, and the links of paths.
#pragma once

#include "programs/plan.hpp"
#include "programs/spot.hpp"
#include "tables/packing.hpp"

namespace spex {

class Expression {
 public:
  explicit Expression(Scene& scene) : scene(scene) {}
  virtual ~Expression() = default;

  virtual Value value(Spot context) = 0;
  // Each of these four needs an expression of its type. A string is a set with one key.
  virtual bool truth(Spot context) { return value(context).is_true(); }
  virtual double number(Spot context) { return value(context).number(); }
  virtual void add_keys(Spot context, std::vector<Value>& keys) { keys.push_back(value(context)); }
  virtual void append_string(Spot context, Buffer& out) { out.append(value(context).string()); }
  // Packs the value as a cell of a row. Anything but a string is a missing cell.
  virtual void pack(Spot context, Buffer& out) { pack_value(value(context), out); }

 protected:
  static void pack_value(const Value& value, Buffer& out) {
    append_cell(out, value.is_string() ? std::optional(value.string()) : std::nullopt);
  }

  Scene& scene;
};

// A path is a chain of links. Each takes a node, and gives the next link the nodes that it leads
// to.
class Link {
 public:
  virtual ~Link() = default;
  // Returns true once no further node is wanted.
  virtual bool visit(Spot spot) = 0;
};

// The end of a chain that keeps the nodes.
class Collector final : public Link {
 public:
  bool visit(Spot spot) override {
    spots.push_back(spot);
    return spots.size() == most;
  }

  std::vector<Spot> spots;
  size_t most = 0;  // 0 for any number
};

// Makes the parts, and owns them. No part is entered again while it runs.
class Assembler {
 public:
  explicit Assembler(Scene& scene) : scene_(scene) {}

  Expression& expression(const ValuePlan& plan);
  // The link that takes the context, and gives the nodes to `end`.
  Link& path(const NodesPlan& plan, Link& end);

  Scene& scene() const { return scene_; }
  size_t size() const { return parts_.size(); }

  template <class Part, class... Arguments>
  Part& make(Arguments&&... arguments) {
    const auto part = std::make_shared<Part>(std::forward<Arguments>(arguments)...);
    parts_.push_back(part);
    return *part;
  }

 private:
  Scene& scene_;
  std::vector<std::shared_ptr<void>> parts_;
};

}  // namespace spex
