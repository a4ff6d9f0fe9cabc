// Usage: bare_scanner NAME FILE
//
// Counts the elements of one name, as a ceiling for any tokenizer on one core. It finds '<' and '>'
// with vector instructions, numbers the names by their first 16 bytes, and checks that end tags
// match. It is no XML parser: it checks neither characters, references nor attributes, and knows
// no comments, CDATA sections or DTD.

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <vector>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace {

constexpr size_t kChunkBytes = 256 << 10, kBlockBytes = 64, kSlots = 4096;
using Vector = unsigned char __attribute__((vector_size(16)));
using Key = unsigned __int128;

template <class T>
T load(const char* at) {
  T loaded;
  std::memcpy(&loaded, at, sizeof loaded);
  return loaded;
}

template <class Mask>
uint64_t bits_of(Mask mask) {
#if defined(__SSE2__)
  return _mm_movemask_epi8(__m128i(mask));
#else
  uint64_t bits = 0;
  for (int i = 0; i < 16; ++i) bits |= uint64_t(mask[i] & 1) << i;
  return bits;
#endif
}

// Returns the end of the list.
uint32_t* list_brackets(const char* text, size_t size, uint32_t* out) {
  for (size_t start = 0; start < size; start += kBlockBytes) {
    uint64_t bits = 0;
    for (size_t at = 0; at < kBlockBytes; at += 16) {
      bits |= bits_of((load<Vector>(text + start + at) | 2) == '>') << at;
    }
    if (size - start < kBlockBytes) bits &= (uint64_t{1} << (size - start)) - 1;
    uint32_t* const end = out + std::popcount(bits);
    while (bits) {
      for (int i = 0; i < 8; ++i, bits &= bits - 1) *out++ = start + std::countr_zero(bits);
    }
    out = end;
  }
  return out;
}

Key keys[kSlots];

uint32_t number_of(const char* name) {
  const auto bytes = load<Vector>(name);
  const uint64_t ends = bits_of((bytes <= ' ') | (bytes == '>') | (bytes == '/'));
  const Key key = load<Key>(name) & (ends ? (Key{1} << 8 * std::countr_zero(ends)) - 1 : ~Key{0});
  uint32_t slot = (uint64_t(key) ^ uint64_t(key >> 64)) * 0x9E3779B97F4A7C15 >> 52;
  for (size_t left = kSlots; keys[slot] != key && keys[slot] && left; --left) ++slot %= kSlots;
  keys[slot] = key;
  return slot;
}

int fail(const char* reason) {
  std::fprintf(stderr, "%s\n", reason);
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return fail("usage: bare_scanner NAME FILE");
  const int file = open(argv[2], O_RDONLY);
  if (file < 0) return fail("cannot open the file");
  static char text[kChunkBytes + kBlockBytes];
  static uint32_t brackets[kChunkBytes + kBlockBytes];
  std::strncpy(text, argv[1], 16);
  const uint32_t wanted = number_of(text);

  std::vector<uint32_t> open_names;
  uint64_t count = 0;
  size_t kept = 0;
  for (ssize_t got; (got = read(file, text + kept, kChunkBytes - kept)) > 0;) {
    const size_t size = kept + got;
    const uint32_t* const end = list_brackets(text, size, brackets);
    kept = 0;
    for (const uint32_t* bracket = brackets; bracket != end; ++bracket) {
      const char* const tag = text + *bracket;
      if (*tag != '<') continue;
      if (++bracket == end) {
        std::memmove(text, tag, kept = text + size - tag);
        break;
      }
      if (tag[1] == '/') {
        if (open_names.empty() || open_names.back() != number_of(tag + 2)) return fail("mismatch");
        open_names.pop_back();
      } else if (tag[1] != '?') {
        const uint32_t name = number_of(tag + 1);
        count += name == wanted;
        if (text[*bracket - 1] != '/') open_names.push_back(name);
      }
    }
  }
  if (kept || !open_names.empty()) return fail("the file ends early");
  std::printf("%llu\n", static_cast<unsigned long long>(count));
}
