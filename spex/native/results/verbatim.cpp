#include "results/verbatim.hpp"

#include <algorithm>

#include "results/blocks.hpp"

namespace spex {

namespace {

// Whether the XML has one '>' for each of its tags, no other, and no '&'.
bool has_only_tags(std::string_view xml, size_t tags) {
  size_t at = 0, found = 0;
  while (at + kBlockSize <= xml.size()) {
    Block counts{}, ampersands{};
    for (int round = 0; round < 127 && at + kBlockSize <= xml.size(); ++round, at += kBlockSize) {
      const Block bytes = load_block(&xml[at]);
      counts -= Block(bytes == '>');
      ampersands |= Block(bytes == '&');
    }
    if (any_set(ampersands)) return false;
    for (size_t index = 0; index < kBlockSize; ++index) found += counts[index];
  }
  const std::string_view rest = xml.substr(at);
  return found + std::ranges::count(rest, '>') == tags && rest.find('&') == rest.npos;
}

}  // namespace

std::string_view VerbatimFinder::spelling_of(const TapeNode& element) {
  if (!tape_.is_verbatim(element) || element.names & kHasOtherNodes) return {};
  if (obstacle_ && &element <= obstacle_) return {};
  const uint32_t scope = element.scope & ~1u;  // so that a declaration differs from it
  const char* end = nullptr;
  size_t tags = 0;
  for (const TapeNode* node = &element; node != element.end(); ++node) {
    const char* const its_end = end_if_regular(*node, scope);
    if (!its_end) {
      obstacle_ = node;
      return {};
    }
    if (!end) end = its_end;
    tags += node->close == node->at ? 1 : 2;
  }
  const std::string_view xml(tape_.pointer(element.at), end);
  if (has_only_tags(xml, tags)) return xml;
  obstacle_ = element.end() - 1;
  return {};
}

// The end of the element, if its own tags are as results spell them. Otherwise null.
const char* VerbatimFinder::end_if_regular(const TapeNode& node, uint32_t scope) const {
  const char* at = tape_.pointer(node.at);
  if (*at != '<' || node.scope != scope) return nullptr;  // It may come from an entity.
  const size_t name_size = node.name->qualified.size();
  at += 1 + name_size;
  for (const TapeAttribute& attribute :
       std::span(tape_.attributes(node), tape_.attributes_end(node))) {
    if (attribute.has_details()) return nullptr;
    const std::string_view value = tape_.raw_value(attribute);
    const bool is_next = *at == ' ' && value.data() == at - 1 + attribute.name->distance_to_value;
    if (!is_next || value.data()[-1] != '"' || !is_verbatim_value(value)) return nullptr;
    at = value.data() + value.size() + 1;
  }
  if (node.close == node.at) return *at == '/' ? at + 2 : nullptr;
  const char* const closer = tape_.pointer(node.close) + 2 + name_size;
  const bool is_empty = node.size == 1 && node.last_text == node.close;
  return *at == '>' && *closer == '>' && !is_empty ? closer + 1 : nullptr;
}

}  // namespace spex
