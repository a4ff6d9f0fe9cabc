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

// Of an instruction, a comment or a CDATA section.
size_t last_byte_of_rare_markup(std::string_view data, size_t at) {
  const bool is_instruction = data[at + 1] == '?', is_comment = data.substr(at, 3) == "<!-";
  const std::string_view closing = is_instruction ? "?>" : is_comment ? "-->" : "]]>";
  const size_t found = data.find(closing, at + (is_instruction ? 2 : 4));
  return found == kNone ? kNone : found + closing.size() - 1;
}

}  // namespace

size_t last_byte_of_start_tag(std::string_view data, size_t at) {
  while ((at = find_near<'>', '"', '\''>(data, at + 1)) != kNone && data[at] != '>') {
    at = data[at] == '"' ? find_near<'"'>(data, at + 1) : find_near<'\''>(data, at + 1);
    if (at == kNone) break;
  }
  return at;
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
