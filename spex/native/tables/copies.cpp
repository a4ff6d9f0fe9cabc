// The columns that copy a whole node: `markup` as XML, and `fields` as its attributes and leaves.
// The readable twins are spex/network/markup.py and fields.py.
#include "results/markup.hpp"
#include "tables/nil.hpp"
#include "transducers/functions.hpp"
#include "transducers/transducer.hpp"

namespace spex {

namespace {

// Keeps a `Copy` for each open node that it was asked about, and reuses them.
template <class Copy>
class Copier final : public Transducer, Recorder {
 public:
  using Transducer::Transducer;

  void end(uint32_t) override {
    Frame& frame = *frames_[--open_];
    runtime.held_bytes -= std::exchange(frame.held_bytes, 0);
    std::exchange(frame.answer, nullptr)->settle(runtime.string(frame.copy.finish()));
    if (!open_) stream.stop_recording(this);
  }

 private:
  struct Frame {
    Copy copy;
    Ref<Future> answer;
    size_t held_bytes = 0;
  };

  Value annotate(const Node& node) override {
    if (open_ == frames_.size()) frames_.push_back(std::make_unique<Frame>());
    Frame& frame = *frames_[open_];
    frame.copy.begin(node);
    if (node.has_value()) return runtime.string(frame.copy.finish());
    if (!open_++) stream.start_recording(this);
    stream.notify_at_end(this, node.depth);
    return frame.answer = runtime.make<Future>();
  }

  template <class Change>
  void change_all(Change change) {
    for (size_t index = 0; index < open_; ++index) {
      Frame& frame = *frames_[index];
      if (!frame.answer->is_wanted()) continue;
      change(frame.copy);
      runtime.held_bytes += frame.copy.size() - std::exchange(frame.held_bytes, frame.copy.size());
    }
  }
  void record_start_tag(StartTag& tag) override {
    change_all([&](Copy& copy) { copy.start_tag(tag); });
  }
  void record_end_tag(const Name& name) override {
    change_all([&](Copy& copy) { copy.end_tag(name); });
  }
  void record_text(std::string_view piece) override {
    change_all([&](Copy& copy) { copy.text(piece); });
  }
  void record_leaf(NodeKind kind, std::string_view name, std::string_view value) override {
    change_all([&](Copy& copy) { copy.leaf(kind, name, value); });
  }

  std::vector<std::unique_ptr<Frame>> frames_;
  size_t open_ = 0;
};

class Markup {
 public:
  void begin(const Node& node) {
    xml_.truncate(0);
    speller_.reset();
    is_before_own_tag_ = node.kind == kElement;
    if (node.has_value()) leaf(node.kind, node.name->qualified, node.value());
  }
  void start_tag(StartTag& tag) {
    speller_.start_tag(xml_, tag);
    if (!std::exchange(is_before_own_tag_, false) || !tag.has_bindings()) return;
    const size_t name_end = 1 + tag.name().qualified.size();
    const std::string rest(xml_.view().substr(name_end));
    xml_.truncate(name_end);
    append_inherited_declarations(xml_, tag);
    xml_.append(rest);
  }
  void end_tag(const Name& name) { speller_.end_tag(xml_, name); }
  void text(std::string_view piece) { speller_.text(xml_, piece); }
  void leaf(NodeKind kind, std::string_view name, std::string_view value) {
    speller_.leaf(xml_, kind, name, value);
  }
  size_t size() const { return xml_.size(); }
  std::string_view finish() const { return xml_.view(); }

 private:
  Buffer xml_;
  Speller speller_;
  bool is_before_own_tag_ = false;
};

class Fields {
 public:
  void begin(const Node& node) {
    for (Buffer* each : {&items_, &prefix_, &text_}) each->truncate(0);
    levels_.clear();
    if (node.kind != kElement) levels_.push_back({0, 0, node.has_value()});
    if (node.has_value()) text_.append(node.value());
  }
  void start_tag(StartTag& tag) {
    const bool is_inner = !levels_.empty();
    if (is_inner) levels_.back().may_be_blank = false;
    levels_.push_back(
        {prefix_.size(), text_.size(), is_inner && !tag.attribute_count(), is_nil(tag)});
    if (is_inner) {
      prefix_.append(tag.name().qualified);
      prefix_.append('/');
    }
    for (size_t index = 0; index < tag.attribute_count(); ++index) {
      items_.append(prefix_.view());
      items_.append('@');
      add_item(tag.attribute_name(index).qualified);
      add_item(tag.attribute_value(index));
    }
  }
  void end_tag(const Name&) { close_level(); }
  void text(std::string_view piece) {
    text_.append(piece);
    levels_.back().has_text =
        levels_.back().has_text || !std::ranges::all_of(piece, is_xpath_space);
  }
  void leaf(NodeKind, std::string_view, std::string_view) {}
  size_t size() const {
    return items_.size() + text_.size() + prefix_.size() + levels_.size() * sizeof(Level);
  }
  std::string_view finish() {
    if (levels_.size() == 1) close_level();
    return items_.view();
  }

 private:
  struct Level {
    size_t outer_prefix_size, text_start;
    bool may_be_blank, is_nil = false, has_text = false;
  };

  void add_item(std::string_view item) {
    items_.append(item);
    items_.append('\0');
  }
  void close_level() {
    const Level level = levels_.back();
    levels_.pop_back();
    if (level.has_text || level.may_be_blank || level.is_nil) {
      add_item(prefix_.size() ? prefix_.view().substr(0, prefix_.size() - 1) : ".");
      add_item(level.is_nil ? kNil : text_.view().substr(level.text_start));
    }
    prefix_.truncate(level.outer_prefix_size);
  }

  Buffer items_, prefix_, text_;
  std::vector<Level> levels_;
};

const Kind kMarkup("markup", make<Copier<Markup>>), kFields("fields", make<Copier<Fields>>);

}  // namespace

}  // namespace spex
