// The first stage of scanning: one pass of vector instructions checks the characters of a window
// of input and notes where the second stage has to look.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace spex {

constexpr size_t kBlockBytes = 64;
// Small enough that a window and its index stay in the first-level cache.
constexpr size_t kSliceBytes = 16 << 10;
// A slice, the end of a character from the one before, and repairs that triple them.
constexpr size_t kMaxWindowBytes = 3 * (kSliceBytes + 4);

struct WindowIndex {
  static constexpr size_t kWords = kMaxWindowBytes / kBlockBytes + 3;

  bool is_valid;  // UTF-8 of allowed characters; if not, the rest means nothing
  bool is_ascii;
  bool has_carriage_return = false;
  // The count is exact unless a CR comes right before the window, or the window before had no CR.
  size_t line_ends;
  // One bit for each byte.
  uint64_t name_ends[kWords];  // blanks, '/' and '>'
  uint64_t quotes[kWords];     // of both kinds, and everything after the last block
  // The positions of '<', of '&' and of '>' after ']', and then the size of the window.
  uint16_t marks[kMaxWindowBytes + kBlockBytes];
  size_t mark_count = 0;  // without the size of the window
};

// Three bytes of a text that is searched for, and where the last two lie in it.
struct Sample {
  char first, middle, last;
  size_t middle_at, last_at;
};

struct Kernel {
  std::string_view name;
  // Reads three bytes before the window, and needs a block of spaces after it. The first and the
  // last kBlockBytes must be in place. On the way it copies those between them from the same places
  // in `source`, which may be the window itself.
  void (*index)(char* window, const char* source, size_t size, WindowIndex& index);

  // Each skip returns the first of the `places` that fits, or else the first that it did not look
  // at, which is less than a block from the end.
  size_t (*skip_to_sample)(const char* text, size_t places, const Sample& sample);
  size_t (*skip_to_rare_markup)(const char* text, size_t places);  // "<!" or "<?"

  // Counts each CR, and each LF that follows no CR. Reads one byte before the text, and on to the
  // end of its last block.
  size_t (*count_line_ends)(const char* text, size_t size);
};

// The kernels that this processor can run, the fastest first.
const std::vector<Kernel>& available_kernels();

// Throws std::invalid_argument for a name that is not available.
const Kernel& kernel_named(std::string_view name);

// The kernel that SPEX_KERNEL names, or else the fastest.
const Kernel& default_kernel();

extern const Kernel kAvx2Kernel, kNeonKernel, kPortableKernel;

}  // namespace spex
