#include "splits/spans.hpp"

#include "scan/characters.hpp"

namespace spex {

namespace {

constexpr size_t kNone = std::string_view::npos;

// Tags and the texts between them are mostly short, so the first bytes are searched without a call.
template <char wanted, char... others>
size_t find_near(std::string_view data, size_t at) {
  for (const size_t far = at + 32; at + 8 <= data.size(); at += 8) {
    if (sizeof...(others) == 0 && at == far) return data.find(wanted, at);
    const uint64_t word = load_word(data.data() + at);
    const uint64_t found = (bytes_equal(word, wanted) | ... | bytes_equal(word, others));
    if (found) return at + first_byte(found);
  }
  for (; at < data.size(); ++at) {
    if (((data[at] == wanted) || ... || (data[at] == others))) return at;
  }
  return kNone;
}

// Rare markup is an instruction, a comment or a CDATA section.
size_t last_byte_of_rare_markup(std::string_view data, size_t at) {
  const bool is_instruction = data[at + 1] == '?', is_comment = data.substr(at, 3) == "<!-";
  const std::string_view closing = is_instruction ? "?>" : is_comment ? "-->" : "]]>";
  const size_t found = data.find(closing, at + (is_instruction ? 2 : 4));
  return found == kNone ? kNone : found + closing.size() - 1;
}

// The next '<' that may start rare markup or a tag of this name. The inner loop is vectorised.
size_t next_candidate(std::string_view data, size_t at, std::string_view name) {
  constexpr size_t kBlock = 32;
  const char first = name.front(), last = name.back();
  const auto is_candidate = [&](const char* p, const char* end_of_name) -> uint8_t {
    return (p[0] == '<') &
           ((p[1] == '!') | (p[1] == '?') | ((p[1] == first) & (end_of_name[0] == last)) |
            ((p[1] == '/') & (p[2] == first) & (end_of_name[1] == last)));
  };
  for (; at + kBlock + name.size() + 2 <= data.size(); at += kBlock) {
    const char *const block = data.data() + at, *const ends = block + name.size();
    char found[kBlock];
    for (size_t index = 0; index < kBlock; ++index)
      found[index] = is_candidate(block + index, ends + index);
    if (!(load_word(found) | load_word(found + 8) | load_word(found + 16) | load_word(found + 24)))
      continue;
    return at + std::string_view(found, kBlock).find('\1');
  }
  return data.find('<', at);
}

bool ends_name(char byte) { return byte == '>' || byte == '/' || uint8_t(byte) <= ' '; }

}  // namespace

size_t last_byte_of_start_tag(std::string_view data, size_t at) {
  while ((at = find_near<'>', '"', '\''>(data, at + 1)) != kNone && data[at] != '>') {
    at = data[at] == '"' ? find_near<'"'>(data, at + 1) : find_near<'\''>(data, at + 1);
    if (at == kNone) break;
  }
  return at;
}

// Only tags of the element's own name can end it or hide its end, so all others are passed over.
size_t element_end(std::string_view data, size_t start) {
  size_t last = last_byte_of_start_tag(data, start);
  if (last == kNone) return kNone;
  size_t name_end = start + 1;
  while (!ends_name(data[name_end])) ++name_end;
  const std::string_view name = data.substr(start + 1, name_end - start - 1);
  for (size_t depth = data[last - 1] != '/'; depth;) {
    const size_t at = next_candidate(data, last + 1, name);
    if (at == kNone || at + 1 == data.size()) return kNone;
    const bool is_end_tag = data[at + 1] == '/';
    const bool is_rare = data[at + 1] == '!' || data[at + 1] == '?';
    last = is_rare ? last_byte_of_rare_markup(data, at) : last_byte_of_start_tag(data, at);
    if (last == kNone) return kNone;
    const std::string_view rest = data.substr(at + 1 + is_end_tag, last - at - is_end_tag);
    if (!is_rare && rest.starts_with(name) && ends_name(rest[name.size()])) {
      is_end_tag ? --depth : depth += data[last - 1] != '/';
    }
  }
  return last + 1;
}

std::pair<size_t, size_t> skim_to_end_tag(std::string_view data, size_t at, size_t depth) {
  while ((at = find_near<'<'>(data, at)) != kNone) {
    if (at + 1 == data.size()) return {at, depth};
    const char second = data[at + 1];
    size_t last;
    if (second == '/') {
      if (depth == 1) return {at, 0};
      last = find_near<'>'>(data, at + 2);
      depth -= last != kNone;
    } else if (second == '!' || second == '?') {
      last = last_byte_of_rare_markup(data, at);
    } else {
      last = last_byte_of_start_tag(data, at);
      depth += last != kNone && data[last - 1] != '/';
    }
    if (last == kNone) return {at, depth};
    at = last + 1;
  }
  return {data.size(), depth};
}

}  // namespace spex
