// Characters, names and the references that need no DTD.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace spex {

static_assert(std::endian::native == std::endian::little, "words and bitmaps are read as such");

constexpr char32_t kReplacementCharacter = 0xFFFD;

inline uint64_t load_word(const void* bytes) {
  uint64_t word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

constexpr uint64_t each_byte(uint8_t byte) { return uint64_t{0x0101010101010101} * byte; }

// The lowest set bit lies in the first byte that is below `bound`, which is at most 128.
inline uint64_t bytes_below(uint64_t word, uint8_t bound) {
  return (word - each_byte(bound)) & ~word & each_byte(0x80);
}

inline uint64_t bytes_equal(uint64_t word, uint8_t byte) {
  return bytes_below(word ^ each_byte(byte), 1);
}

inline size_t first_byte(uint64_t found) {
  return static_cast<unsigned>(std::countr_zero(found)) / 8;
}

// [3] S, among valid characters. The zero byte that ends the input is not blank.
inline bool is_blank(char byte) { return static_cast<uint8_t>(byte - 1) < ' '; }

inline bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

size_t count_characters(std::string_view text);
// What follows the last CR or LF, or else all of it.
std::string_view last_line(std::string_view text);

inline constexpr auto kNameBytes = [] {
  std::array<bool, 256> table{};
  for (int byte = 0; byte < 256; ++byte) {
    const int letter = byte | 0x20;
    table[byte] = byte >= 0x80 || (letter >= 'a' && letter <= 'z') ||
                  (byte >= '0' && byte <= ':') || byte == '_' || byte == '-' || byte == '.';
  }
  return table;
}();

// Whether a name may contain this byte. `is_name` judges the whole.
inline bool is_name_byte(char byte) { return kNameBytes[static_cast<uint8_t>(byte)]; }

// [2] Char
inline bool is_character(char32_t code) {
  if (code < 0x20) return code == '\t' || code == '\n' || code == '\r';
  return code < 0xD800 || (code >= 0xE000 && code <= 0xFFFD) ||
         (code >= 0x10000 && code <= 0x10FFFF);
}

// [5] Name, of valid UTF-8.
bool is_name(std::string_view text);

struct Decoded {
  char32_t code;
  size_t length;  // 0: nothing valid starts here
};

// How many bytes a sequence with this first byte claims.
inline size_t announced_length(char first) {
  const auto byte = static_cast<uint8_t>(first);
  return byte < 0xC0 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
}

// The first UTF-8 sequence of a text that is not empty.
Decoded decode_utf8(std::string_view text);

// Writes up to four bytes and returns their end.
inline char* encode_utf8(char32_t code, char* out) {
  if (code < 0x80) {
    *out = static_cast<char>(code);
    return out + 1;
  }
  const int continuations = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  *out++ = static_cast<char>((0xFF80 >> continuations) | (code >> (6 * continuations)));
  for (int shift = 6 * (continuations - 1); shift >= 0; shift -= 6) {
    *out++ = static_cast<char>(0x80 | ((code >> shift) & 0x3F));
  }
  return out;
}

char32_t from_windows_1252(char byte);

// The value in capital hexadecimal digits, at least `digits` of them.
std::string hexadecimal(uint32_t value, int digits);

// Returns `base` for a byte that is no digit of it.
inline uint32_t digit_value(char byte, uint32_t base) {
  if (byte >= '0' && byte <= '9') return byte - '0';
  const int letter = byte | 0x20;
  return base == 16 && letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : base;
}

struct alignas(32) PredefinedEntity {
  uint64_t word = 1, mask = 0;  // an unused slot matches nothing
  uint32_t length = 0;
  char32_t code = 0;
};

constexpr size_t predefined_slot(const char* reference) {
  return (reference[1] ^ reference[2]) & 15;
}

inline constexpr auto kPredefinedEntities = [] {
  std::array<PredefinedEntity, 16> table{};
  for (std::string_view pair : {"<&lt;", ">&gt;", "&&amp;", "\"&quot;", "'&apos;",
                                // and what writers make of line feeds and apostrophes
                                "\n&#xA;", "\n&#10;", "'&#39;"}) {
    const std::string_view reference = pair.substr(1);
    PredefinedEntity& entity = table[predefined_slot(reference.data())];
    entity = {0, 0, static_cast<uint32_t>(reference.size()), static_cast<char32_t>(pair[0])};
    for (size_t i = 0; i < reference.size(); ++i) {
      entity.word |= static_cast<uint64_t>(reference[i]) << (8 * i);
      entity.mask |= uint64_t{0xFF} << (8 * i);
    }
  }
  return table;
}();

// The kinds of characters that references may stand for, besides blanks and those of the predefined
// entities.
enum Hidden : uint8_t { kHiddenAscii = 1, kHiddenBeyondAscii = 2 };

constexpr uint8_t hidden_kind(char32_t code) {
  if (code <= ' ' || code == '<' || code == '>' || code == '&' || code == '"' || code == '\'')
    return 0;
  return code < 0x80 ? kHiddenAscii : kHiddenBeyondAscii;
}

// A predefined entity or a short, valid [66] CharRef. Eight bytes at `ampersand` must be readable.
inline Decoded simple_reference(const char* ampersand) {
  const PredefinedEntity& entity = kPredefinedEntities[predefined_slot(ampersand)];
  if ((load_word(ampersand) & entity.mask) == entity.word) return {entity.code, entity.length};
  if (ampersand[1] != '#') return {};
  const uint32_t base = ampersand[2] == 'x' ? 16 : 10;
  const char* at = ampersand + (base == 16 ? 3 : 2);
  char32_t code = 0;
  for (const char* last = at + 7; at != last && digit_value(*at, base) < base; ++at) {
    code = code * base + digit_value(*at, base);
  }
  if (*at != ';' || !is_character(code)) return {};
  return {code, static_cast<size_t>(at + 1 - ampersand)};
}

inline bool is_predefined_reference(const char* at) {
  const PredefinedEntity& entity = kPredefinedEntities[predefined_slot(at)];
  return (load_word(at) & entity.mask) == entity.word;
}

// Whether a `simple_reference` starts here. If so, the kind of its character is added to `hidden`.
inline bool check_reference(const char* ampersand, uint8_t& hidden) {
  if (is_predefined_reference(ampersand)) [[likely]] {
    return true;
  }
  const auto [code, length] = simple_reference(ampersand);
  hidden |= hidden_kind(code);
  return length;
}

inline void note_references(std::string_view literal, uint8_t& hidden) {
  for (size_t at = 0; (at = literal.find('&', at)) != literal.npos; ++at) {
    check_reference(&literal[at], hidden);
  }
}

// Leaves out an end that more input could make into CR LF or "]]>".
inline std::string_view without_undecided_end(std::string_view text) {
  text.remove_suffix(text.ends_with("]]") ? 2 : text.ends_with(']') || text.ends_with('\r'));
  return text;
}

// Copies the text with each CR LF and each lone CR as LF (section 2.11), and returns the end.
char* copy_normalizing_line_ends(std::string_view text, char* out);

}  // namespace spex
