// `outline`: counts the paths of a document. The readable twin is spex/network/outline.py.
#include "tables/outline.hpp"

#include <deque>
#include <map>

#include "engine/specs.hpp"
#include "transducers/functions.hpp"

namespace spex {

namespace {

struct Path {
  void meet(uint64_t parent_instance) {
    ++count;
    std::exchange(last_parent, parent_instance) == parent_instance ? void(repeats = true)
                                                                   : void(++parents);
  }

  std::string name;
  Path* parent = nullptr;
  size_t number = 0;
  bool is_attribute = false, is_recursive = false, repeats = false;
  uint64_t count = 0, parents = 0, unlisted = 0, first_parent = 0, last_parent = 0;
  std::string sample;
  std::map<std::string_view, Path*> elements, attributes;
  // The paths that followed this one last time are tried before the map.
  Path *next = nullptr, *first_element = nullptr, *first_attribute = nullptr;
};

class Outline final : public Output, Recorder {
 public:
  using Output::Output;

  void begin_pass(const Delivery& delivery) override {
    writer.reset(delivery, false);
    paths_.assign(1, {});
    paths_[0].count = 1;
    levels_.assign(1, {&paths_[0], &paths_[0].first_element});
    namespaces_.clear();
    listed_[0] = listed_[1] = unlisted_depth_ = 0;
  }
  void start(const Node& node) override {
    stream.start_recording(this);
    stream.notify_at_end(this, node.depth);
  }
  void end(uint32_t) override { stream.stop_recording(this); }

  void advance() override {}
  bool is_decided() const override { return true; }
  // A later part would spend its room on other paths, so a document with very many stays whole.
  bool is_at_rest() const override {
    return listed_[0] < most_listed_[0] / 4 && listed_[1] < most_listed_[1] / 4;
  }
  uint64_t results() const override { return paths_.size() - 1; }

  std::vector<CountedPath> counted() const {
    std::vector<CountedPath> all;
    for (size_t number = 1; number < paths_.size(); ++number) {
      const Path& path = paths_[number];
      all.push_back({(path.is_attribute ? "@" : "") + path.name, path.sample, path.parent->number,
                     path.count, path.parents, path.repeats, path.unlisted, path.first_parent,
                     path.last_parent});
    }
    return all;
  }
  const std::set<std::pair<std::string, std::string>>& namespaces() const { return namespaces_; }

 private:
  struct Level {
    Path* path;
    Path** guess;  // for its next child
    bool is_sampled = false;
  };

  void record_start_tag(StartTag& tag) override {
    for (const Binding* binding : tag.own_bindings()) {
      if (namespaces_.size() < limits_.most_namespaces && !binding->uri.empty()) {
        namespaces_.emplace(binding->prefix, binding->uri);
      }
    }
    Level& level = levels_.back();
    Path* const element =
        unlisted_depth_ ? nullptr : meet(*level.path, tag.name().qualified, false, level.guess);
    if (!element) {
      ++unlisted_depth_;
      level.path->unlisted += 1 + tag.attribute_count();
      return;
    }
    level.is_sampled &= level.path->sample.empty();  // A child ends the sample.
    levels_.push_back({element, &element->first_element, element->sample.empty()});
    Path** guess = &element->first_attribute;
    for (size_t index = 0; index < tag.attribute_count(); ++index) {
      Path* const attribute = meet(*element, tag.attribute_name(index).qualified, true, guess);
      if (!attribute) {
        ++element->unlisted;
      } else if (attribute->sample.empty()) {
        add_to_sample(*attribute, tag.attribute_value(index));
      }
    }
  }
  void record_end_tag(const Name&) override {
    unlisted_depth_ ? void(--unlisted_depth_) : levels_.pop_back();
  }
  void record_text(std::string_view piece) override {
    if (levels_.back().is_sampled && !unlisted_depth_) add_to_sample(*levels_.back().path, piece);
  }
  void record_leaf(NodeKind, std::string_view, std::string_view) override {}

  void add_to_sample(Path& path, std::string_view piece) const {
    while (path.sample.empty() && !piece.empty() && is_xpath_space(piece[0]))
      piece.remove_prefix(1);
    path.sample.append(piece.substr(0, limits_.sample_bytes - path.sample.size()));
  }

  Path* meet(Path& parent, std::string_view name, bool is_attribute, Path**& guess) {
    Path* path = *guess;
    if (!path || path->name != name) {
      auto& known = is_attribute ? parent.attributes : parent.elements;
      const auto found = known.find(name);
      path = found != known.end() ? found->second : add(parent, name, is_attribute);
      if (!path) return nullptr;
      *guess = path;
    }
    guess = &path->next;
    path->meet(parent.count);
    return path;
  }

  Path* add(Path& parent, std::string_view name, bool is_attribute) {
    if (!is_attribute && levels_.size() > limits_.most_levels) return nullptr;
    bool is_recursive = parent.is_recursive;
    for (const Path* above = &parent; above && !is_attribute && !is_recursive;) {
      is_recursive = std::exchange(above, above->parent)->name == name;
    }
    if (listed_[is_recursive] == most_listed_[is_recursive]) return nullptr;
    ++listed_[is_recursive];
    Path& path = paths_.emplace_back();
    path.name = name;
    path.parent = &parent;
    path.first_parent = parent.count;
    path.number = paths_.size() - 1;
    path.is_attribute = is_attribute;
    path.is_recursive = is_recursive;
    return (is_attribute ? parent.attributes : parent.elements)[path.name] = &path;
  }

  const OutlineSpec& limits_ = spec.as<OutlineSpec>();
  // How many paths are listed, by whether they are recursive.
  const size_t most_listed_[2] = {limits_.most_paths, limits_.most_recursive_paths};
  size_t listed_[2] = {}, unlisted_depth_ = 0;
  std::deque<Path> paths_;
  std::vector<Level> levels_;
  std::set<std::pair<std::string, std::string>> namespaces_;
};

const Kind kOutline("outline", make<Outline>);

}  // namespace

std::vector<CountedPath> counted_paths(const Output& outline) {
  return dynamic_cast<const Outline&>(outline).counted();
}

const std::set<std::pair<std::string, std::string>>& declared_namespaces(const Output& outline) {
  return dynamic_cast<const Outline&>(outline).namespaces();
}

}  // namespace spex
