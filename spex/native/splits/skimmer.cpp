#include "splits/skimmer.hpp"

#include <algorithm>

#include "scan/characters.hpp"

namespace spex {

namespace {

constexpr size_t kMore = std::string_view::npos;
constexpr std::string_view kCdata = "<![CDATA[", kDoctype = "<!DOCTYPE", kDeclaration = "<?xml";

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

}  // namespace

Skimmer::Skimmer(uint64_t start, uint64_t stop, std::string widths)
    : stop_(stop), ruler_(std::move(widths), 0, 1, 1) {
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
  ruler_.feed(data_.substr(0, at).substr(whole_.end - base_));
  whole_.end = base_ + at;
  whole_.utf8_bytes = ruler_.offset;
  whole_.newlines = ruler_.line - 1;
  whole_.last_line_characters = ruler_.column - 1;
}

}  // namespace spex
