// The kernel, written once. Each file beside this one defines a vector layer and then includes it,
// so that it is compiled for that processor. It includes nothing itself, or library functions
// would be compiled for that processor too.
//
// The layer is a type `Vector` of `kVectorBytes` bytes, with &, |, ^ and these functions:
//
//   load(bytes), store(bytes, a), splat(byte)
//   equal(a, b)                 0xFF where they are, else 0
//   subtract(a, b)              wrapping
//   subtract_or_zero(a, b)      saturating
//   high_nibbles(a)
//   look_up(table, bytes)       in 16 bytes, by the low nibble; 0 for a byte from 128 on
//   sum(a), any(a), any_high_bit(a)
//   bits(masks)                 one bit for each byte of a block of results of `equal`
//   count_bits(word)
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

constexpr Table kMarkupStarts = set_of("<&");
constexpr Table kAfterRareMarkupStart = set_of("!?");
constexpr Table kNameEnds = set_of(" \t\n\r/>");
constexpr Table kQuotes = set_of("\"'");

inline Vector low_nibbles(Vector bytes) { return bytes & splat(15); }

inline Vector is_in(const Table& set, Vector bytes) {
  return equal(look_up(set.bytes, bytes), bytes);
}

// With the bit 0x10 flipped, tab and line feed are the largest controls of their low nibbles. So
// each nibble has a floor, and the distance below it tells the kind of a control.
constexpr uint8_t kCarriageReturn = 0x01, kForbiddenControl = 0x30;
constexpr Table kFloors = table_of([](int nibble) {
  if (nibble == '\r') return 0x10 + nibble + kCarriageReturn;
  return (nibble == '\t' || nibble == '\n' ? 0x10 : 0x20) + nibble;
});

inline Vector kinds_of_controls(Vector bytes) {
  return subtract_or_zero(look_up(kFloors.bytes, bytes), bytes ^ splat(0x10));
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
template <int kGroup>
inline uint16_t* write_marks(uint64_t marks, size_t block_start, uint16_t* out) {
  uint16_t* const end = out + count_bits(marks);
  do {
    for (int i = 0; i < kGroup; ++i) {
      *out++ = static_cast<uint16_t>(block_start + lowest_bit(marks));
      marks &= marks - 1;
    }
  } while (marks);
  return end;
}

// One byte for each line end: its LF, or else the byte after its CR.
inline Vector line_end_marks(const char* at) {
  return equal(load(at), splat('\n')) | equal(load(at - 1), splat('\r'));
}

inline uint64_t line_end_bits(const char* block) {
  Vector marks[kVectorsPerBlock];
  for (size_t i = 0; i < kVectorsPerBlock; ++i) marks[i] = line_end_marks(block + i * kVectorBytes);
  return bits(marks);
}

inline size_t count_line_ends(const char* text, size_t size) {
  const char* const end = text + size;
  size_t count = (end[-1] == '\r') - (text[-1] == '\r');
  for (; size >= kBlockBytes; size -= kBlockBytes) count += count_bits(line_end_bits(end - size));
  if (size) count += count_bits(line_end_bits(end - size) << (kBlockBytes - size));
  return count;
}

// Returns the end of `non_ascii`, which gets the start of each block whose UTF-8 must be checked.
// A branch for these would often be mispredicted.
template <int kGroup, bool kExpectsReturns>
inline uint16_t* index_blocks(char* window, const char* source, size_t blocks, WindowIndex& index,
                              uint16_t* non_ascii) {
  constexpr size_t kBlocksPerCount = 255 / kVectorsPerBlock;
  Vector controls = splat(0);
  uint16_t* next_mark = index.marks;
  index.line_ends = 0;
  for (size_t block = 0; block < blocks;) {
    const bool is_in_place = block == 0 || block == blocks - 1;
    const char* const from = is_in_place ? window : source;
    size_t last = block + (is_in_place ? 1 : kBlocksPerCount);
    if (!is_in_place && last >= blocks) last = blocks - 1;
    Vector line_ends = splat(0);
    for (; block < last; ++block) {
      const size_t start = block * kBlockBytes;
      Vector marks[kVectorsPerBlock], name_ends[kVectorsPerBlock], quotes[kVectorsPerBlock];
      Vector copy[kVectorsPerBlock];
      Vector all_bytes = load(from + start - 1);  // a character may have begun before
      for (size_t i = 0; i < kVectorsPerBlock; ++i) {
        const char* const at = from + start + i * kVectorBytes;
        const Vector bytes = load(at);
        copy[i] = bytes;
        controls = controls | kinds_of_controls(bytes);
        all_bytes = all_bytes | bytes;
        marks[i] = is_in(kMarkupStarts, bytes) |
                   (equal(bytes, splat('>')) & equal(load(at - 1), splat(']')));
        name_ends[i] = is_in(kNameEnds, bytes);
        quotes[i] = is_in(kQuotes, bytes);
        line_ends =
            subtract(line_ends, kExpectsReturns ? line_end_marks(at) : equal(bytes, splat('\n')));
      }
      for (size_t i = 0; i < kVectorsPerBlock; ++i)
        store(window + start + i * kVectorBytes, copy[i]);
      index.name_ends[block] = bits(name_ends);
      index.quotes[block] = bits(quotes);
      *non_ascii = static_cast<uint16_t>(start);
      non_ascii += any_high_bit(all_bytes);
      next_mark = write_marks<kGroup>(bits(marks), start, next_mark);
    }
    index.line_ends += sum(line_ends);
  }
  index.mark_count = next_mark - index.marks;
  index.is_valid = !any(controls & splat(kForbiddenControl));
  index.has_carriage_return = any(controls & splat(kCarriageReturn));
  return non_ascii;
}

inline void index_window(char* window, const char* source, size_t size, WindowIndex& index) {
  // One byte beyond the end is looked at, so that an unfinished character shows.
  const size_t blocks = size / kBlockBytes + 1;
  uint16_t non_ascii[WindowIndex::kWords];
  // The last window tells how many marks to expect, and which line ends.
  const bool is_sparse = index.mark_count < blocks;
  const auto walk = index.has_carriage_return
                        ? (is_sparse ? index_blocks<3, true> : index_blocks<6, true>)
                        : (is_sparse ? index_blocks<3, false> : index_blocks<6, false>);
  const uint16_t* const non_ascii_end = walk(window, source, blocks, index, non_ascii);
  index.marks[index.mark_count] = static_cast<uint16_t>(size);
  index.name_ends[blocks] = index.quotes[blocks] = index.quotes[blocks + 1] = ~uint64_t{0};

  Vector errors = splat(0);
  for (const uint16_t* start = non_ascii; start != non_ascii_end; ++start) {
    for (size_t i = 0; i < kVectorsPerBlock; ++i) {
      errors = errors | encoding_errors(window + *start + i * kVectorBytes);
    }
  }
  index.is_valid &= !any(errors);
  index.is_ascii = non_ascii_end == non_ascii;
}

inline Vector fit(const Sample& sample, const char* at) {
  return equal(load(at), splat(sample.first)) &
         equal(load(at + sample.middle_at), splat(sample.middle)) &
         equal(load(at + sample.last_at), splat(sample.last));
}

struct RareMarkup {};

inline Vector fit(RareMarkup, const char* at) {
  return equal(load(at), splat('<')) & is_in(kAfterRareMarkupStart, load(at + 1));
}

template <class Test>
inline size_t skip_to(const char* text, size_t places, const Test& test) {
  size_t start = 0;
  for (; start + kBlockBytes <= places; start += kBlockBytes) {
    Vector fits[kVectorsPerBlock], any_fits = splat(0);
    for (size_t i = 0; i < kVectorsPerBlock; ++i) {
      fits[i] = fit(test, text + start + i * kVectorBytes);
      any_fits = any_fits | fits[i];
    }
    if (any_high_bit(any_fits)) return start + lowest_bit(bits(fits));
  }
  return start;
}

inline size_t skip_to_sample(const char* text, size_t places, const Sample& sample) {
  return skip_to(text, places, sample);
}

inline size_t skip_to_rare_markup(const char* text, size_t places) {
  return skip_to(text, places, RareMarkup{});
}

constexpr Kernel kernel_called(std::string_view name) {
  return {name, index_window, skip_to_sample, skip_to_rare_markup, count_line_ends};
}

}  // namespace
}  // namespace spex
