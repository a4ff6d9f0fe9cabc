#include "scan/taper.hpp"

#include "scan/tag_reader.hpp"

namespace spex {

const uint16_t* Taper::add_ordinary_tokens(const uint16_t* mark) {
  if (parser_.allows_fast_path()) mark = add_run<false>(mark);
  // The records of a log without a root.
  while (parser_.skip_to_further_root()) {
    const char* const tag = parser_.position();
    mark = add_run<true>(mark);
    if (parser_.position() == tag) break;
    if (parser_.allows_fast_path()) mark = add_run<false>(mark);
  }
  return mark;
}

template <bool kOnlyRootTag>
[[gnu::noinline]] const uint16_t* Taper::add_run(const uint16_t* mark) {
  const Input& input = parser_.input();
  Elements& elements = parser_.elements();
  const char* const window = input.window();
  const char* at = parser_.position();
  while (window + *mark < at) ++mark;
  // Each node has a mark of its own, and each attribute takes some bytes.
  const size_t most_nodes = input.index().marks + input.index().mark_count - mark + 2;
  const size_t most_attributes = most_nodes + (input.end() - at) / std::strlen(" a=''");
  tape_.make_room(most_nodes, most_attributes);
  tape_.has_carriage_return |= input.index().has_carriage_return;

  const TagReader tags(input, elements, parser_.options(), tape_.hidden);
  Tape::Pen pen = tape_.pen;
  const char* const start = at;
  const bool goes_on_with_text = in_text && *start != '<';
  tokens -= goes_on_with_text;
  const char *lead, *tag;  // the text that is not yet on the tape
  uint64_t count = 0;
  NameEntry** guess = &elements.innermost().first_child;
  for (;;) {
    lead = tag = at;
    if (kOnlyRootTag && at != start) break;
    tag = window + *mark;
    if (*tag != '<') [[unlikely]] {
      tape_.pen = pen;
      const Text text = read_text(at, mark);
      pen = tape_.pen;
      lead = text.lead;
      tag = text.end;
      mark = text.mark;
      if (*tag != '<') break;
    }

    if (tag[1] == '/') {
      const NameEntry& name = elements.innermost();
      const char* const end = tags.end_tag(tag, name);
      if (!end) [[unlikely]] {
        break;
      }
      if (pen.open) [[likely]] {
        pen.leave(lead, tag);
      } else {
        tape_.pen = pen;
        tape_.add_end_tag(name, lead, tag);
        pen = tape_.pen;
      }
      count += 1 + (tag != at);
      at = end;
      ++mark;
      guess = &name.next_sibling;
      elements.close();
      if (!elements.is_outside()) continue;
      lead = tag = at;
      break;
    }

    NameEntry* const name = tags.name_in(tag, *guess);
    if (!name || !elements.has_room()) [[unlikely]] {
      break;
    }
    guess = &name->next_sibling;
    if (kOnlyRootTag && tag + 1 + name->qualified.size() != input.end()) parser_.name_root(*name);

    // Most tags have no attributes, and most elements hold only text.
    const char* const content = tag + name->qualified.size() + 2;
    if (content[-1] == '>' && !Elements::needs_completion(*name)) {
      TapeNode& node = pen.add(*name, lead, tag);
      node.binding = name->scope->binding;
      node.scope = 2 * elements.latest_binding();
      count += 1 + (tag != at);
      const char* const closer = window + mark[1];
      if (name->end_tag.starts(closer)) {
        pen.finish_leaf(node, content, closer);
        count += 1 + (closer != content);
        at = closer + name->qualified.size() + 3;
        mark += 2;
      } else {
        pen.enter(node);
        elements.open(*name);
        guess = &name->first_child;
        at = content;
        ++mark;
      }
      continue;
    }

    const TagReader::Start read = tags.start_tag(tag, *name, mark, pen);
    if (!read.end) [[unlikely]] {
      break;
    }
    TapeNode* node;
    const bool is_completed_apart =
        read.needs_completion &&
        !elements.complete_in_place(*name, {pen.attribute, read.attributes_end}, tape_);
    if (is_completed_apart) [[unlikely]] {
      tape_.pen = pen;
      tokens += std::exchange(count, 0) + (tag != at);  // in case the tag is wrong
      node = &complete_tag(*name, lead, tag, read.attributes_end - pen.attribute);
      tape_.make_room(0, most_attributes);
      pen = tape_.pen;
    } else {
      node = &pen.add(*name, lead, tag);
      node->binding = name->scope->binding;
      node->scope = 2 * elements.latest_binding();
      pen.attribute = read.attributes_end;
      count += tag != at;
    }
    at = read.end;
    mark = read.next_mark;

    const char* const closer = window + *mark;
    if (at[-2] == '/') {
      pen.finish_leaf(*node, tag, tag);
      count += 2;
    } else if (const char* const end = tags.end_tag(closer, *name)) {
      pen.finish_leaf(*node, at, closer);
      count += 2 + (closer != at);
      at = end;
      ++mark;
    } else {
      pen.enter(*node);
      elements.open(*name);
      guess = &name->first_child;
      ++count;
      continue;
    }
    if (is_completed_apart) [[unlikely]] {
      elements.open(*name);
      elements.close();  // Its declarations end.
    }
  }
  tape_.pen = pen;
  if (lead != tag) tape_.add_text(lead, tag, {});
  tokens += count + (tag != at) + (goes_on_with_text && tag == start);
  if (tag != start) in_text = tag != at;
  parser_.move_to(tag);
  return mark;
}

// Text with references, or at the end of the window. What entities stand for is decoded now.
[[gnu::noinline]] Taper::Text Taper::read_text(const char* at, const uint16_t* mark) {
  const TextReader::Run plain = text_.check(at, mark, tape_.hidden);
  tape_.pen.names |= kHasReferences;
  if (*plain.end != '&') return {at, plain.end, plain.mark};
  const TextReader::Run decoded = text_.decode(plain.end, plain.mark);
  if (decoded.end == plain.end) return {at, plain.end, plain.mark};
  tape_.add_text(at, plain.end, text_.decoded());
  return {decoded.end, decoded.end, decoded.mark};
}

// Completes and adds a start tag whose attributes lie just beyond the end of the tape.
[[gnu::noinline]] TapeNode& Taper::complete_tag(NameEntry& name, const char* lead, const char* tag,
                                                size_t attribute_count) {
  Elements& elements = parser_.elements();
  for (size_t index = 0; index < attribute_count; ++index) {
    const TapeAttribute& read = tape_.pen.attribute[index];
    const std::string_view value = tape_.raw_value(read);
    elements.attribute_slot(index) = {const_cast<NameEntry*>(read.name),
                                      value.data() - read.name->qualified.size() - 2, value, false,
                                      false};
  }
  elements.set_tag(name, tag, attribute_count);
  try {
    elements.complete_tag();
  } catch (...) {
    if (lead != tag) tape_.add_text(lead, tag, {});
    throw;
  }
  return add_completed_tag(lead);
}

TapeNode& Taper::add_completed_tag(const char* lead) {
  const Elements::Tag& tag = parser_.elements().tag();
  tape_.make_room(1, tag.attribute_count);
  TapeNode& node = tape_.pen.add(*tag.name, lead, tag.at);
  node.binding = tag.name->scope->binding;
  node.scope = 2 * parser_.elements().latest_binding() + (tag.own_binding_count > 0);
  for (const Attribute& each : std::span(tag.attributes.data(), tag.attribute_count)) {
    tape_.add_attribute(each,
                        each.name->involves_namespaces ? each.name->scope->binding : kNoNamespace);
  }
  return node;
}

void Taper::add(const Token& token) {
  if (token.kind == Token::kNothing) return;
  Elements& elements = parser_.elements();
  tape_.make_room(1, 2);
  const bool was_in_text = std::exchange(in_text, token.kind == Token::kText);
  tokens += !(in_text && was_in_text) + (token.kind == Token::kEmptyTag);
  switch (token.kind) {
    case Token::kStartTag:
    case Token::kEmptyTag:
      for (const Attribute& each :
           std::span(elements.tag().attributes.data(), elements.tag().attribute_count)) {
        if (!each.is_decoded) note_references(each.value, tape_.hidden);
      }
      tape_.pen.enter(add_completed_tag(token.at));
      elements.open(*elements.tag().name);
      if (token.kind == Token::kStartTag) return;
      [[fallthrough]];
    case Token::kEndTag:
      tape_.add_end_tag(elements.innermost(), token.at, token.at);
      return elements.close();
    case Token::kText:
      return tape_.add_text(token.at, token.at, token.text);
    case Token::kComment:
      return tape_.add_comment(token.at, token.text);
    default:
      return tape_.add_instruction(token.at, token.target, token.text);
  }
}

}  // namespace spex
