#include "scan/text_reader.hpp"

#include <algorithm>

namespace spex {
namespace {

// Copies in whole steps, because most runs are short and both buffers have room to spare.
char* copy_in_steps(const char* begin, const char* end, char* out) {
  constexpr size_t kStep = 64;
  const size_t size = end - begin;
  size_t done = 0;
  do {
    std::memcpy(out + done, begin + done, kStep);
  } while ((done += kStep) < size);
  return out + size;
}

// Copies a text with each CR LF and each lone CR as LF.
char* copy_lines(const char* at, const char* end, char* out) {
  while (at < end) {
    const uint64_t word = load_word(at);
    std::memcpy(out, &word, sizeof word);
    const uint64_t returns = bytes_equal(word, '\r');
    if (!returns) {
      at += 8;
      out += 8;
      continue;
    }
    at += first_byte(returns) + 1;
    out += first_byte(returns);
    *out = '\n';
    out += at > end || *at != '\n';
  }
  return out - (at - end);
}

// Where text ends at a mark that starts no reference, or null if it goes on.
const char* end_of_text(const char* at, const char* marked) {
  if (*marked == '<') return marked;
  if (*marked != '>') return at + without_undecided_end({at, size_t(marked - at)}).size();
  return marked - at >= 2 && marked[-2] == ']' ? marked - 2 : nullptr;
}

}  // namespace

// [14] CharData and [67] Reference.
TextReader::Run TextReader::check(const char* at, const uint16_t* mark, uint8_t& hidden) const {
  for (const char* const window = input_.window();; ++mark) {
    const char* const marked = window + *mark;
    if (*marked == '&') {
      if (!check_reference(marked, hidden)) return {marked, mark};
    } else if (const char* const end = end_of_text(at, marked)) {
      return {end, mark};
    }
  }
}

// No reference taken here is shorter than its meaning.
TextReader::Run TextReader::decode(const char* at, const uint16_t* mark) {
  const char* const window = input_.window();
  const bool has_carriage_return = input_.index().has_carriage_return;
  char* out = buffer_.get();
  const auto copy_up_to = [&](const char* end) {
    out = has_carriage_return ? copy_lines(at, end, out) : copy_in_steps(at, end, out);
  };

  const char* stop;
  for (;; ++mark) {
    stop = window + *mark;
    if (*stop != '&') {
      if ((stop = end_of_text(at, stop))) break;
    } else if (const auto [code, length] = simple_reference(stop); length != 0) {
      copy_up_to(stop);
      out = encode_utf8(code, out);
      at = stop + length;
    } else {
      size_t written;
      const Entity* const entity = references_.take_short_entity(stop, written);
      if (!entity) break;
      copy_up_to(stop);
      out = std::ranges::copy(entity->text, out).out;
      at = stop + written;
    }
  }
  copy_up_to(stop);
  decoded_ = {buffer_.get(), static_cast<size_t>(out - buffer_.get())};
  return {stop, mark};
}

}  // namespace spex
