#include "programs/spot.hpp"

#include <algorithm>

namespace spex {

void sort_in_document_order(std::vector<Spot>& spots) {
  if (std::ranges::adjacent_find(spots, std::greater_equal(), &Spot::order) == spots.end()) return;
  std::ranges::sort(spots, {}, &Spot::order);
  spots.erase(std::ranges::unique(spots, {}, &Spot::order).begin(), spots.end());
}

const Name& Scene::name_of(Spot spot) {
  const NodeKind kind = spot.kind();
  if (kind == kElement) return *spot.node->name;
  if (kind == kAttribute) return *attribute(spot).name;
  const std::string_view target = kind == kInstruction ? tape->string_of(*spot.node, 1) : "";
  return target_ = {target, "", target};
}

const Binding* Scene::binding_of(Spot spot) const {
  if (spot.part >= Spot::kAttributes) {
    return StartTag(*tape, *spot.node).attribute_binding(spot.part - Spot::kAttributes);
  }
  return spot.is_element() ? tape->binding(spot.node->binding) : nullptr;
}

std::string_view Scene::string_of_other(Spot spot) {
  const TapeNode& node = *spot.node;
  if (spot.part == Spot::kLastText) return tape->text_inside(node, node.last_text, node.close);
  joined_.clear();
  if (spot.part == Spot::kTextBefore) {
    append_text(spot);
  } else if (spot.is_element()) {
    spend(node.size);
    visit_descendants(&node, [this](Spot each) {
      if (each.part != Spot::kSelf) append_text(each);
      return false;
    });
  } else {
    return tape->string_of(node);
  }
  return joined_;
}

void Scene::append_text(Spot text) {
  const TapeNode& parent = *parent_of(text);
  const TapeNode* node = text.part == Spot::kLastText ? parent.end() : text.node;
  for (; node != parent.end(); ++node) {
    joined_.append(tape->text_inside(parent, node->lead, node->at));
    if (node->kind() != TapeKind::kText) return;
    joined_.append(tape->string_of(*node));
  }
  joined_.append(tape->text_inside(parent, parent.last_text, parent.close));
}

}  // namespace spex
