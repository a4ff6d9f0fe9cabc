// Start tags and end tags.
#include "scan/parser.hpp"

namespace spex {
namespace {

bool has_only_simple_references(std::string_view literal) {
  for (size_t at = 0; (at = literal.find('&', at)) != literal.npos; ++at) {
    if (simple_reference(&literal[at]).length == 0) return false;
  }
  return true;
}

}  // namespace

// [40] STag, [44] EmptyElemTag
Token Parser::start_tag() {
  const char* at = skip_name(at_ + 1);
  if (at == end_) return {};
  NameEntry& name = elements_.names().intern({at_ + 1, static_cast<size_t>(at - at_ - 1)});
  if (elements_.is_outside()) name_root(name);
  const uint64_t tag_number = elements_.begin_tag();
  for (size_t count = 0;; ++count) {
    const char* const next = skip_blanks(at);
    const char* const closer = next + (*next == '/');
    if (closer == end_) return {};
    if (*closer == '>') return finish_start_tag(name, count, closer + 1);
    if (closer != next) fail_expecting("'>' after '/'", closer);
    if (next == at) fail_expecting("a space, '>' or '/>'", at);
    at = attribute(next, count, tag_number);
    if (!at) return {};
  }
}

// [41] Attribute. Returns its end, or null if it is unfinished.
const char* Parser::attribute(const char* start, size_t index, uint64_t tag_number) {
  if (index >= options_.max_attributes) {
    throw Problem{"attributes", start, {std::to_string(options_.max_attributes)}};
  }
  const char* at = skip_name(start);
  if (at == end_) return nullptr;
  NameEntry& name = elements_.names().intern({start, static_cast<size_t>(at - start)});
  if (name.last_tag == tag_number) throw Problem{"duplicate-attribute", start, {name.text}};
  name.last_tag = tag_number;
  if ((at = skip_blanks(at)) == end_) return nullptr;
  if (*at != '=') fail_expecting("'=' after the attribute's name", at);
  if ((at = skip_blanks(at + 1)) == end_) return nullptr;
  if (*at != '"' && *at != '\'') fail_expecting("a value in quotes", at);

  std::string_view literal(at + 1, end_ - at - 1);
  literal = literal.substr(0, literal.find(*at));
  literal = literal.substr(0, literal.find('<'));
  check_size(literal.size(), "an attribute value", start);
  const char* const closer = literal.data() + literal.size();
  if (closer == end_) return nullptr;
  if (*closer == '<') throw Problem{"less-than", closer};
  elements_.attribute_slot(index) = {&name, place_of(start), literal, false, false};
  return closer + 1;
}

// The tag is whole, so what is counted here is counted once.
Token Parser::finish_start_tag(NameEntry& name, size_t attribute_count, const char* end) {
  if (!elements_.has_room()) elements_.make_room(at_);
  elements_.set_tag(name, place_of(at_), attribute_count);
  const bool in_entity = !entities_.empty();
  for (size_t index = 0; index < attribute_count; ++index) {
    if (in_entity || !has_only_simple_references(elements_.attribute_slot(index).value)) {
      elements_.decode_attribute(index, in_entity);
    }
  }
  elements_.complete_tag();
  return take(end[-2] == '/' ? Token::kEmptyTag : Token::kStartTag, end);
}

// [42] ETag
Token Parser::end_tag() {
  if (!entities_.empty() && elements_.depth() == entities_.back().depth) fail_unbalanced();
  const char* at = skip_name(at_ + 2);
  if (at == end_) return {};
  const std::string_view name(at_ + 2, at - at_ - 2);
  if (name != elements_.innermost().text) {
    throw Problem{"mismatch", at_, {std::string(name), elements_.innermost().text}};
  }
  if ((at = skip_blanks(at)) == end_) return {};
  if (*at != '>') fail_expecting("'>'", at);
  return take(Token::kEndTag, at + 1);
}

}  // namespace spex
