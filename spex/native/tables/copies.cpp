// The columns that copy a whole node: `markup` as XML, and `fields` as notes of its fields.
// The readable twins are spex/network/markup.py and fields.py.
#include "results/markup.hpp"
#include "tables/fields.hpp"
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
    runtime.hold(account, -int64_t(std::exchange(frame.held_bytes, 0)));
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
      runtime.hold(account, frame.copy.size() - std::exchange(frame.held_bytes, frame.copy.size()));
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

const Kind kMarkup("markup", make<Copier<Markup>>), kFields("fields", make<Copier<FieldNotes>>);

}  // namespace

}  // namespace spex
