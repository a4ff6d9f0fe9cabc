// What every transducer has in common, and what it may ask of the stream.
#pragma once

#include "engine/automaton.hpp"
#include "futures/sets.hpp"

namespace spex {

// The focus of a positional predicate: a node's slots, seen from one context node.
struct Place {
  std::span<const Value> slots;
  double position;
  const Ref<Fold>& last;
};

// The token that starts a node. Attributes and namespace nodes lie one level below their element.
struct Node {
  // An element's ordinal leaves room for its namespace nodes and then its attributes.
  static constexpr uint64_t kOrdinalStep = 1 << 24, kFirstAttribute = 1 << 20;

  Node() = default;
  // An aggregate of this size would first be cleared by a slow string instruction.
  Node(NodeKind kind, uint32_t depth, uint64_t ordinal, State* state, const Name* name,
       const Binding* binding = nullptr, StartTag* tag = nullptr, size_t attribute = 0,
       std::string_view content = {}, uint64_t position = 0)
      : kind(kind),
        depth(depth),
        ordinal(ordinal),
        state(state),
        name(name),
        binding(binding),
        tag(tag),
        attribute(attribute),
        content(content),
        position(position) {}

  NodeKind kind;
  uint32_t depth;
  uint64_t ordinal;
  State* state;
  const Name* name;
  const Binding* binding;
  StartTag* tag;  // of an element, or of an attribute's element
  size_t attribute;
  std::string_view content;      // of a comment, an instruction, a namespace node or a leaf
  uint64_t position;             // of a node without a tag
  const Place* place = nullptr;  // if set, nothing else is
  bool is_leaf = false;   // an element or a text that holds just `content`; its tokens still follow
  bool is_whole = false;  // It comes from a program: no tokens follow, and it has no state.

  bool matches(int pattern) const { return state->matches(pattern); }
  bool has_value() const { return !(kind & (kParentKinds | kText)); }
  std::string_view value() const {
    return kind == kAttribute ? tag->attribute_value(attribute) : content;
  }
  uint64_t offset() const {
    return kind == kAttribute ? tag->attribute_offset(attribute) : tag ? tag->offset() : position;
  }
  State* attribute_state(size_t index, Automaton& automaton) const {
    const Binding* const its_binding =
        automaton.tests_uris() ? tag->attribute_binding(index) : nullptr;
    return automaton.step(state, kAttribute, tag->attribute_name(index), its_binding);
  }
  Node attribute_at(size_t index, State* its_state) const {
    return {kAttribute,
            depth + 1,
            ordinal + kFirstAttribute + index,
            its_state,
            &tag->attribute_name(index),
            tag->attribute_binding(index),
            tag,
            index};
  }
};

class Transducer;

// Copies tokens. It sees the start tag of the element at which it started to record, and an end
// tag before any transducer hears of that end.
class Recorder {
 public:
  virtual void record_start_tag(StartTag& tag) = 0;
  virtual void record_end_tag(const Name& name) = 0;
  virtual void record_text(std::string_view piece) = 0;
  virtual void record_leaf(NodeKind kind, std::string_view name, std::string_view value) = 0;

 protected:
  ~Recorder() = default;
};

// The input is well-formed, but a transducer cannot go on with it. Python adds the place.
struct InputError {
  std::string type;  // a class of spex.errors that takes a place
  std::string reason;
};

// The state that the transducers of one pass share.
class NodeStream {
 public:
  explicit NodeStream(const Network& network) : network(network), automaton(network) {}

  void notify_at_end(Transducer* transducer, uint32_t depth) {
    if (runtime.meter) [[unlikely]] {
      meter_stack(*transducer, 1);
    }
    if (!free_hook_) {
      free_hook_ = hooks_.size();
      hooks_.push_back({nullptr, 0});
    }
    const uint32_t index = std::exchange(free_hook_, hooks_[free_hook_].next);
    hooks_[index] = {transducer, std::exchange(levels_[depth].first_hook, index)};
  }
  void notify_after_attributes(Transducer* transducer) { after_attributes_.push_back(transducer); }
  void want_text(Transducer* transducer) { text_readers_.push_back(transducer); }
  void want_no_text(Transducer* transducer) { std::erase(text_readers_, transducer); }
  void start_recording(Recorder* recorder) { recorders_.push_back(recorder); }
  void stop_recording(Recorder* recorder) {
    recorders_.back() == recorder ? recorders_.pop_back() : void(std::erase(recorders_, recorder));
  }
  void forget_after_token(Transducer* transducer) { remembering_.push_back(transducer); }

  const Network& network;
  Automaton automaton;
  Runtime runtime;
  const Name nameless;
  uint64_t ordinal = 0;  // of the node that woke a transducer last
  uint64_t steps = 0;
  // Checks of a schema are no steps. While one is unconfirmed, enough results do not stop the pass.
  uint64_t assumption_checks = 0, unconfirmed_assumptions = 0;
  std::function<void(std::string_view message)> warn;
  // Set by an output: each top-level element that it watches is a document of its own.
  bool separates_documents = false;

 protected:
  // An open node.
  struct Level {
    State* state;
    uint32_t first_hook;
    bool is_leaf = false;  // an element whose text comes in one piece
    bool is_held = false;  // A transducer has kept something for it, or for an element around it.
    uint64_t offset = 0;   // of an element
  };
  struct Hook {
    Transducer* transducer;
    uint32_t next;
  };

  void meter_stack(const Transducer& transducer, int change);

  std::vector<Level> levels_;
  std::vector<Hook> hooks_ = {{}};  // Index 0 ends a list.
  uint32_t free_hook_ = 0;
  std::vector<Transducer*> after_attributes_, text_readers_, remembering_;
  std::vector<Recorder*> recorders_;
};

class Transducer {
 public:
  Transducer(NodeStream& stream, const TransducerSpec& spec)
      : account(stream.runtime.account),
        stream(stream),
        runtime(stream.runtime),
        spec(spec),
        empty(empty_of(spec.fold.kind)) {
    is_shared = spec.is_shared;
  }
  virtual ~Transducer() = default;

  // Sees the nodes that match spec.watch, before anyone reads their annotation.
  virtual void start(const Node&) {}
  virtual void end(uint32_t /*depth*/) {}
  virtual void text(std::string_view) {}
  // Between two passes, the first of which ran to its end.
  // One that does not override it says so, and is passed over from then on.
  virtual void reset() { needs_reset = false; }

  // Whether all that it keeps for the open nodes is final, and nothing more will be added to it.
  virtual bool is_at_rest() const { return false; }

  // The result is resolved. A node is annotated at most once.
  [[gnu::always_inline]] Value read(const Node& node) {
    if (is_metered_) [[unlikely]] {
      return read_metered(node);
    }
    if (is_shared && !node.place) return read_shared(node);
    Value value = annotate(node);
    resolve_in_place(value);
    return value;
  }
  void forget() {
    annotated_ = kNever;
    annotation_ = {};
  }

  std::vector<Transducer*> inputs, predicates;
  bool is_shared = false, needs_reset = true;
  const Account account;

 protected:
  virtual Value annotate(const Node& node) = 0;

  void remember(const Node& node, Value annotation) {
    if (annotated_ == kNever) stream.forget_after_token(this);
    annotated_ = node.ordinal;
    annotation_ = std::move(annotation);
  }
  Value input(size_t number, const Node& node) const {
    return inputs[number] ? inputs[number]->read(node) : Value(true);
  }
  Ref<Fold> new_fold() const { return make_fold(runtime, spec.fold); }

  // What the first two inputs give a node: a value, if a condition holds.
  Value part(const Node& node) const {
    const Value condition = input(0, node);
    if (condition.is_false()) return empty;
    return condition.is_true() ? input(1, node) : gate(condition, input(1, node), empty);
  }
  Value merged(const Value& first, const Value& second) const;

  NodeStream& stream;
  Runtime& runtime;
  const TransducerSpec& spec;
  const Value empty;

 private:
  Value read_shared(const Node& node);
  Value read_metered(const Node& node);

  static constexpr uint64_t kNever = UINT64_MAX;
  const bool is_metered_ = bool(runtime.meter);
  uint64_t annotated_ = kNever;
  Value annotation_;
};

// Whether the pattern's own tests let only these kinds of node pass.
bool matches_only(const Pattern& pattern, int kinds);

// Folds the annotations of the nodes that stand in one relation to a node.
class Axis : public Transducer {
 public:
  using Transducer::Transducer;

 protected:
  Value annotate(const Node& node) final {
    const bool is_on_axis = !leads_nowhere(node) && (!axis.guard || node.matches(*axis.guard));
    if (!axis.own || !node.matches(axis.own)) return is_on_axis ? along(node) : empty;
    const Value own = part(node);
    return is_on_axis ? merged(own, along(node)) : own;
  }
  virtual Value along(const Node&) { return empty; }

  const AxisSpec axis = spec.as<AxisSpec>();

 private:
  bool leads_nowhere(const Node& node) const {
    return leads_inside_ && node.is_leaf && !node.state->wakes_text &&
           (watches_only_children_ ||
            !(node.state->wakes_attributes | node.state->wakes_namespaces));
  }

  const bool leads_inside_ =
      axis.relation == Relation::kChild || axis.relation == Relation::kDescendant;
  // To `child` and `descendant`, attributes and namespace nodes can be children too.
  const bool watches_only_children_ =
      matches_only(stream.network.patterns[spec.watch], kChildKinds);
};

// The annotations of some inputs, side by side.
class Arguments {
 public:
  Arguments(std::span<Transducer* const> sources, const Node& node) : size_(sources.size()) {
    if (size_ > std::size(few_)) many_.resize(size_);
    for (size_t index = 0; index < size_; ++index) {
      (**this)[index] = sources[index] ? sources[index]->read(node) : Value(true);
    }
  }
  std::span<Value> operator*() { return {many_.empty() ? few_ : many_.data(), size_}; }

 private:
  const size_t size_;
  Value few_[4];
  std::vector<Value> many_;
};

using TransducerPointer = std::unique_ptr<Transducer>;

// The ways to run a `step` or a `gather`. The first returns null for a relation that looks ahead.
TransducerPointer make_register(NodeStream& stream, const TransducerSpec& spec);
TransducerPointer make_gatherer(NodeStream& stream, const TransducerSpec& spec);
TransducerPointer make_tag_gatherer(NodeStream& stream, const TransducerSpec& spec);
TransducerPointer make_exact_step(NodeStream& stream, const TransducerSpec& spec);

// As a static object, it adds a kind of transducer. An output's kind is added in this way too.
struct Kind {
  using Maker = TransducerPointer (*)(NodeStream& stream, const TransducerSpec& spec);
  Kind(const char* name, Maker make);
};
template <class T>
TransducerPointer make(NodeStream& stream, const TransducerSpec& spec) {
  return std::make_unique<T>(stream, spec);
}

// Makes a transducer that is not yet connected to its inputs. The spec must outlive it.
TransducerPointer make_transducer(NodeStream& stream, const TransducerSpec& spec);
// All of the stream's network, connected to each other.
std::vector<TransducerPointer> make_transducers(NodeStream& stream);

}  // namespace spex
