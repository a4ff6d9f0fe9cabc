// The attribute axis in a branch. It reads the start tag on the spot, so that the commonest
// predicates need no future at all.
#include <algorithm>

#include "transducers/transducer.hpp"

namespace spex {

namespace {

class TagGatherer final : public Transducer {
 public:
  using Transducer::Transducer;

  Value annotate(const Node& node) override {
    if (node.kind != kElement) return empty;
    const StartTag& tag = *node.tag;
    Value found = empty;
    Ref<Fold> fold;
    for (size_t index = 0; (index = tag.next_attribute(index, ignored_)) < tag.attribute_count();
         ++index) {
      State* const state = node.attribute_state(index, stream.automaton);
      if (!state->matches(spec.watch)) {
        learn_from(tag.attribute_name(index));
        continue;
      }
      const Node attribute = node.attribute_at(index, state);
      Value next = inputs[0] ? part(attribute) : input(1, attribute);
      if (next.is_true()) return next;
      if (!fold && !found.is(empty)) (fold = new_fold())->add(Value(true), found, node.ordinal);
      if (fold) {
        fold->add(Value(true), next, attribute.ordinal);
      } else {
        found = std::move(next);
      }
    }
    if (!fold) return found;
    fold->close();
    return fold;
  }

 private:
  // A name that the pattern's own test refuses is refused under any element.
  void learn_from(const Name& name) {
    const uint64_t bit = stream.automaton.bit_of(name);
    const auto may_pass = [&](const NodeTest& test) {
      return !test.local || *test.local == name.local;
    };
    if (bit && watched_.kind == Pattern::kTest && std::ranges::none_of(watched_.tests, may_pass)) {
      ignored_ |= bit;
    }
  }

  const Pattern& watched_ = stream.network.patterns[spec.watch];
  uint64_t ignored_ = 0;  // memo bits
};

}  // namespace

TransducerPointer make_tag_gatherer(NodeStream& stream, const TransducerSpec& spec) {
  return make<TagGatherer>(stream, spec);
}

}  // namespace spex
