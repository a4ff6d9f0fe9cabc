// The nodes that lanes have claimed. Each is recorded once, however many queries may select it.
#pragma once

#include "results/output.hpp"

namespace spex::matching {

class Content final : public Object {
 public:
  using Object::Object;

  NodeKind kind = kDocument;
  bool is_open = false;
  uint32_t depth = 0, name_size = 0;
  uint64_t offset = 0, line = 0;
  Value name_and_extra;
  Value xml;                    // once it is complete, unless it has spilled
  uint64_t begin = 0, end = 0;  // on the tape while it is open, and in the file once it has spilled
};

class Contents : Recorder {
 public:
  Contents(NodeStream& stream, Output& output)
      : stream_(stream), output_(output), tape_(output.tape) {}

  Ref<Content> of(const Node& node);
  // Completes the node that ends, if it is recorded.
  void end(uint32_t depth);
  // Stops recording a node if the caller was the last to want it.
  void let_go(Ref<Content> content);

  // Returns the number of bytes that were moved.
  size_t spill(Content& content);
  void write(const Content& content, Writer& writer);
  void clear_file() { file_.clear(); }

 private:
  void record_start_tag(StartTag& tag) override { speller_.start_tag(tape_.tail, tag); }
  void record_end_tag(const Name& name) override { speller_.end_tag(tape_.tail, name); }
  void record_text(std::string_view piece) override { speller_.text(tape_.tail, piece); }
  void record_leaf(NodeKind kind, std::string_view name, std::string_view value) override {
    speller_.leaf(tape_.tail, kind, name, value);
  }
  void rest_if_idle();

  NodeStream& stream_;
  const Output& output_;
  Spool& tape_;
  Spool file_;
  std::vector<Ref<Content>> open_;
  Speller speller_;
  Buffer scratch_;
};

}  // namespace spex::matching
