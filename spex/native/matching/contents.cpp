#include "matching/contents.hpp"

namespace spex::matching {

namespace {

template <class Take>
void for_each_piece(Spool& spool, uint64_t begin, uint64_t end, Take take) {
  while (begin < end) {
    const std::string_view piece = spool.read(begin, end);
    take(piece);
    begin += piece.size();
  }
}

}  // namespace

Ref<Content> Contents::of(const Node& node) {
  if (!open_.empty() && open_.back()->depth == node.depth) return open_.back();
  const Ref<Content> content = stream_.runtime.make<Content>();
  scratch_.truncate(0);
  scratch_.append(node.name->qualified);
  if (node.has_value()) {
    scratch_.append(node.value());
  } else if (node.kind == kElement && node.tag->has_bindings()) {
    append_inherited_declarations(scratch_, *node.tag);
  }
  content->kind = node.kind;
  content->offset = node.offset();
  content->line = output_.line_if_shown(node);
  content->name_size = node.name->qualified.size();
  content->name_and_extra = stream_.runtime.string(scratch_.view());
  if (node.has_value()) return content;

  content->is_open = true;
  content->depth = node.depth;
  speller_.content(tape_.tail);  // The parent's ">" is not part of this node.
  content->begin = tape_.end();
  if (open_.empty()) stream_.start_recording(this);
  open_.push_back(content);
  return content;
}

void Contents::end(uint32_t depth) {
  if (open_.empty() || open_.back()->depth != depth) return;
  Content& content = *open_.back();
  const size_t size = tape_.end() - content.begin;
  const Ref<String> xml = stream_.runtime.make_with<String>(size, size);
  char* to = xml->data();
  for_each_piece(tape_, content.begin, tape_.end(),
                 [&](std::string_view piece) { to = std::ranges::copy(piece, to).out; });
  content.xml = xml;
  content.begin = 0;
  content.is_open = false;
  open_.pop_back();
  rest_if_idle();
}

void Contents::let_go(Ref<Content> content) {
  if (!content || !content->is_open || content->references > 2) return;
  const auto depth_of = [](const Ref<Content>& each) { return each->depth; };
  open_.erase(std::ranges::lower_bound(open_, content->depth, {}, depth_of));
  rest_if_idle();
}

void Contents::rest_if_idle() {
  if (!open_.empty()) return;
  stream_.stop_recording(this);
  tape_.clear();
  speller_.reset();
}

size_t Contents::spill(Content& content) {
  if (content.xml.is_none()) return 0;
  content.begin = file_.end();
  file_.tail.append(std::exchange(content.xml, {}).string());
  content.end = file_.end();
  if (file_.tail.size() > 1 << 20) file_.spill();
  return content.end - content.begin;
}

void Contents::write(const Content& content, Writer& writer) {
  const std::string_view strings = content.name_and_extra.string();
  const Result result{content.kind, content.offset, content.line,
                      strings.substr(0, content.name_size), strings.substr(content.name_size)};
  writer.begin(result);
  do {
    if (!content.xml.is_none()) writer.content(content.xml.string());
    for_each_piece(file_, content.begin, content.end,
                   [&](std::string_view piece) { writer.content(piece); });
  } while (writer.next_part(result));
}

}  // namespace spex::matching
