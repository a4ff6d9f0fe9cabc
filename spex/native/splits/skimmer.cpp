#include "splits/skimmer.hpp"

#include <algorithm>

#include "scan/characters.hpp"

namespace spex {

namespace {

constexpr size_t kMore = std::string_view::npos;
constexpr std::string_view kCdata = "<![CDATA[", kDoctype = "<!DOCTYPE", kDeclaration = "<?xml";

// Narrow counters let the compiler take a whole vector of bytes at a time.
template <class Test>
uint64_t count_bytes(std::string_view text, Test test) {
  constexpr size_t kBlock = 240;
  uint64_t total = 0;
  for (; !text.empty(); text.remove_prefix(std::min(kBlock, text.size()))) {
    uint8_t count = 0;
    for (const unsigned char byte : text.substr(0, kBlock)) count += test(byte);
    total += count;
  }
  return total;
}

// A word at a time: markup is too dense for a call of memchr to pay.
template <class... Bytes>
size_t find_any(std::string_view text, size_t at, Bytes... bytes) {
  for (; at + sizeof(uint64_t) <= text.size(); at += sizeof(uint64_t)) {
    const uint64_t word = load_word(&text[at]);
    if (const uint64_t found = (bytes_equal(word, bytes) | ...)) return at + first_byte(found);
  }
  for (; at < text.size(); ++at) {
    if (((text[at] == bytes) || ...)) return at;
  }
  return kMore;
}

uint64_t size_in_utf8(std::string_view text, const std::string& widths) {
  constexpr size_t kBlock = 128;
  uint64_t size = text.size();
  for (size_t at = 0; !widths.empty() && at < text.size(); at += kBlock) {
    const std::string_view block = text.substr(at, kBlock);
    if (!count_bytes(block, [](unsigned char byte) { return byte >= 0x80; })) continue;
    for (const unsigned char byte : block) size += widths[byte] - 1;
  }
  return size;
}

}  // namespace

Skimmer::Skimmer(uint64_t start, uint64_t stop, std::string widths)
    : stop_(stop), widths_(std::move(widths)) {
  whole_.end = start;
  to_shallowest_ = whole_;
}

size_t Skimmer::feed(std::string_view data) {
  data_ = data;
  base_ = whole_.end;
  size_t at = 0;
  while (!is_done_) {
    if (!closing_.empty()) {
      const size_t found = data.find(closing_, at);
      if (found == kMore) {
        at = std::max(at, data.size() - std::min(data.size(), closing_.size()));
        break;
      }
      at = found + std::exchange(closing_, {}).size();
    }
    at = std::min(data.find('<', at), data.size());
    if (data.size() - at < 2) break;
    const char second = data[at + 1];
    const bool is_tag = second != '!' && second != '?';
    const size_t next = !is_tag ? rare_markup(at) : second == '/' ? end_tag(at) : start_tag(at);
    if (next == kMore) break;
    is_done_ = is_tag && base_ + at >= stop_;
    at = next;
  }
  count_up_to(at);
  return at;
}

inline size_t Skimmer::start_tag(size_t at) {
  const size_t end = end_of_markup(at, '<');
  if (end == kMore) return kMore;
  if (std::exchange(is_in_doctype_, false)) whole_.doctype->second = base_ + at;
  if (to_shallowest_) to_cut_ = std::exchange(to_shallowest_, std::nullopt);
  if (data_[end - 2] != '/') whole_.opened.emplace_back(base_ + at, base_ + end);
  return end;
}

inline size_t Skimmer::end_tag(size_t at) {
  if (!whole_.opened.empty() && base_ + at < stop_) [[likely]] {  // Its end does not matter.
    whole_.opened.pop_back();
    return at + 2;
  }
  const size_t closer = data_.find('>', at);
  if (closer == kMore) return kMore;
  if (whole_.opened.empty()) {
    ++whole_.closed;
    count_up_to(closer + 1);
    to_shallowest_ = whole_;
  } else {
    whole_.opened.pop_back();
  }
  return closer + 1;
}

// An internal subset needs no case of its own: it is more such markup, with some text between.
size_t Skimmer::rare_markup(size_t at) {
  const std::string_view rest = data_.substr(at);
  if (rest.size() < kCdata.size()) return kMore;
  const auto skip_to = [&](std::string_view closing, size_t opening_size) {
    closing_ = closing;
    return at + opening_size;
  };
  if (rest.starts_with("<!--")) return skip_to("-->", 4);
  if (rest.starts_with(kCdata)) return skip_to("]]>", kCdata.size());
  const bool is_declaration = rest.starts_with(kDeclaration) && is_blank(rest[kDeclaration.size()]);
  if (rest[1] == '?' && !is_declaration) return skip_to("?>", 2);

  const size_t end = end_of_markup(at, '[');
  if (end == kMore) return kMore;
  if (is_declaration) {
    whole_.declaration = {base_ + at, base_ + end};
    whole_.doctype.reset();
    is_in_doctype_ = false;
    if (declarations_.size() < kMostDeclarations) declarations_.emplace(rest.substr(0, end - at));
  } else if (rest.starts_with(kDoctype)) {
    whole_.doctype = {base_ + at, base_ + end};
    is_in_doctype_ = true;
  }
  return end;
}

// A tag holds no '<', even in quotes. Ending there gets a wrong start back in step.
inline size_t Skimmer::end_of_markup(size_t at, char other_end) const {
  for (at += 2; (at = find_any(data_, at, '>', '"', '\'', other_end)) != kMore; ++at) {
    const char byte = data_[at];
    if (byte == '>' || byte == other_end) return at + (byte == '>');
    at = find_any(data_, at + 1, byte, other_end == '<' ? '<' : byte);
    if (at == kMore || data_[at] == '<') return at;
  }
  return kMore;
}

void Skimmer::count_up_to(size_t at) {
  std::string_view text = data_.substr(0, at).substr(whole_.end - base_);
  whole_.end = base_ + at;
  whole_.utf8_bytes += size_in_utf8(text, widths_);
  if (const uint64_t lines = count_bytes(text, [](unsigned char byte) { return byte == '\n'; })) {
    whole_.newlines += lines;
    whole_.last_line_characters = 0;
    text.remove_prefix(text.rfind('\n') + 1);
  }
  const auto starts_character = [](unsigned char byte) { return (byte & 0xC0) != 0x80; };
  whole_.last_line_characters +=
      widths_.empty() ? count_bytes(text, starts_character) : text.size();
}

}  // namespace spex
