// The kernel, written once. Each file beside this one defines a vector layer and then includes it,
// so that it is compiled for that processor. It includes nothing itself, or library functions
// would be compiled for that processor too.
//
// The layer is a type `Vector` of `kVectorBytes` bytes, with &, |, ^ and these functions:
//
//   load(bytes), splat(byte)
//   equal(a, b)                 0xFF where they are, else 0
//   subtract_or_zero(a, b)      saturating
//   high_nibbles(a)
//   look_up(table, nibbles)     in 16 bytes
//   any(a), any_high_bit(a)
//   bits(masks)                 one bit for each byte of a block of results of `equal`
//   lowest_bit(word)            its position; anything for 0
#pragma once

namespace spex {
namespace {

constexpr size_t kVectorsPerBlock = kBlockBytes / kVectorBytes;

struct Table {
  uint8_t bytes[16];
};

// UTF-8 is checked as in simdjson: each way for a pair of bytes to be wrong has a bit, three of
// the pair's nibbles each look up the ways that they fit, and a bit set in all three is an error.
enum PairError : uint8_t {
  kTooShort = 1,           // 11______ 0_______, 11______ 11______
  kTooLong = 2,            // 0_______ 10______
  kOverlong2 = 4,          // 1100000_ 10______
  kOverlong3 = 8,          // 11100000 100_____
  kSurrogate = 16,         // 11101101 101_____
  kBadWith8 = 32,          // 11110000 1000____ is overlong; from 11110101 on it is too large
  kTooLarge = 64,          // from 11110100 on, with 1001____ or 101_____
  kTwoContinuations = 128  // right only as the third or fourth byte
};

template <class Function>
constexpr Table table_of(Function entry) {
  Table table{};
  for (int nibble = 0; nibble < 16; ++nibble) table.bytes[nibble] = entry(nibble);
  return table;
}

constexpr Table kByFirstHigh = table_of([](int nibble) -> int {
  if (nibble < 0x8) return kTooLong;
  if (nibble < 0xC) return kTwoContinuations;
  if (nibble == 0xC) return kTooShort | kOverlong2;
  if (nibble == 0xD) return kTooShort;
  return kTooShort | (nibble == 0xE ? kOverlong3 | kSurrogate : kBadWith8 | kTooLarge);
});

constexpr Table kByFirstLow = table_of([](int nibble) -> int {
  return kTooShort | kTooLong | kTwoContinuations | (nibble <= 1 ? kOverlong2 : 0) |
         (nibble == 0 ? kOverlong3 : 0) | (nibble == 0xD ? kSurrogate : 0) |
         (nibble == 0 || nibble > 4 ? kBadWith8 : 0) | (nibble >= 4 ? kTooLarge : 0);
});

constexpr Table kBySecondHigh = table_of([](int nibble) -> int {
  if (nibble < 0x8 || nibble >= 0xC) return kTooShort;
  return kTooLong | kTwoContinuations | kOverlong2 | (nibble < 0xA ? kOverlong3 : kSurrogate) |
         (nibble == 0x8 ? kBadWith8 : kTooLarge);
});

// A set of bytes with distinct low nibbles, for `is_in`.
constexpr Table set_of(const char* members) {
  Table table = table_of([](int nibble) { return nibble ^ 1; });
  for (; *members; ++members) table.bytes[*members & 15] = *members;
  return table;
}

constexpr Table kAllowedControls = set_of("\t\n\r");
constexpr Table kMarkupStarts = set_of("<&");
constexpr Table kNameEnds = set_of(" /=>");
constexpr Table kQuotes = set_of("\"'");

inline Vector low_nibbles(Vector bytes) { return bytes & splat(15); }

inline Vector is_in(const Table& set, Vector bytes) {
  return equal(look_up(set.bytes, low_nibbles(bytes)), bytes);
}

// Not zero where a byte does not fit those before it, or completes U+FFFE or U+FFFF.
inline Vector encoding_errors(const char* at) {
  const Vector bytes = load(at), back1 = load(at - 1), back2 = load(at - 2), back3 = load(at - 3);
  const Vector pair_errors = look_up(kByFirstHigh.bytes, high_nibbles(back1)) &
                             look_up(kByFirstLow.bytes, low_nibbles(back1)) &
                             look_up(kBySecondHigh.bytes, high_nibbles(bytes));
  const Vector third_or_fourth =
      (subtract_or_zero(back2, splat(0xE0 - 0x80)) | subtract_or_zero(back3, splat(0xF0 - 0x80))) &
      splat(kTwoContinuations);
  const Vector noncharacters =
      equal(back2, splat(0xEF)) & equal(back1, splat(0xBF)) & equal(bytes | splat(1), splat(0xBF));
  return (pair_errors ^ third_or_fourth) | noncharacters;
}

// Writes marks in groups, some in excess, because their number is hard to predict.
inline uint16_t* write_marks(uint64_t marks, size_t block_start, uint16_t* out) {
  uint16_t* const end = out + __builtin_popcountll(marks);
  do {
    for (int i = 0; i < 6; ++i) {
      *out++ = static_cast<uint16_t>(block_start + lowest_bit(marks));
      marks &= marks - 1;
    }
  } while (marks);
  return end;
}

inline void index_window(const char* window, size_t size, WindowIndex& index) {
  Vector errors = splat(0), carriage_returns = splat(0);
  bool is_ascii = true, follows_non_ascii = false;
  size_t newline_count = 0, block = 0;
  uint16_t* next_mark = index.marks;
  // One byte beyond the end is looked at, so that an unfinished character shows.
  for (size_t start = 0; start <= size; start += kBlockBytes, ++block) {
    Vector marks[kVectorsPerBlock], name_ends[kVectorsPerBlock];
    Vector quotes[kVectorsPerBlock], newlines[kVectorsPerBlock];
    Vector all_bytes = splat(0);
    for (size_t i = 0; i < kVectorsPerBlock; ++i) {
      const char* const at = window + start + i * kVectorBytes;
      const Vector bytes = load(at);
      const Vector controls = equal(bytes & splat(0xE0), splat(0));
      errors = errors | (controls ^ is_in(kAllowedControls, bytes));
      carriage_returns = carriage_returns | equal(bytes, splat('\r'));
      all_bytes = all_bytes | bytes;
      marks[i] = is_in(kMarkupStarts, bytes) |
                 (equal(bytes, splat('>')) & equal(load(at - 1), splat(']')));
      name_ends[i] = controls | is_in(kNameEnds, bytes);
      quotes[i] = is_in(kQuotes, bytes);
      newlines[i] = equal(bytes, splat('\n'));
    }
    index.name_ends[block] = bits(name_ends);
    index.quotes[block] = bits(quotes);
    newline_count += __builtin_popcountll(bits(newlines));
    next_mark = write_marks(bits(marks), start, next_mark);

    const bool has_non_ascii = any_high_bit(all_bytes);
    if (has_non_ascii || follows_non_ascii) {
      is_ascii = false;
      for (size_t i = 0; i < kVectorsPerBlock; ++i) {
        errors = errors | encoding_errors(window + start + i * kVectorBytes);
      }
    }
    follows_non_ascii = has_non_ascii;
  }
  *next_mark = static_cast<uint16_t>(size);
  index.name_ends[block] = index.quotes[block] = index.quotes[block + 1] = ~uint64_t{0};
  index.is_valid = !any(errors);
  index.is_ascii = is_ascii;
  index.has_carriage_return = any(carriage_returns);
  index.newlines = newline_count;
}

}  // namespace
}  // namespace spex
