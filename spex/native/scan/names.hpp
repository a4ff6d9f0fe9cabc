// The name table. A name is checked once, when it enters, and is compared by address from then on.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "scan/tokens.hpp"

namespace spex {

// For each length up to 16, the two words that have ones in so many bytes.
inline constexpr auto kNameMasks = [] {
  std::array<std::array<uint64_t, 2>, 17> masks{};
  for (size_t length = 1; length <= 16; ++length) {
    masks[length] = masks[length - 1];
    masks[length][(length - 1) / 8] |= uint64_t{0xFF} << (length - 1) % 8 * 8;
  }
  return masks;
}();

// The spelling of a text of up to 16 bytes. 16 must be readable.
inline Spelling spelling_of(const char* text, size_t length) {
  const auto [first, second] = kNameMasks[length];
  return {{load_word(text) & first, load_word(text + 8) & second}, {first, second}};
}

// Whether the text starts with the name. As many bytes as it has, and at least 16, must be
// readable.
inline bool starts_with(const char* text, const NameEntry& name) {
  if (!name.start.starts(text)) return false;
  const size_t length = name.qualified.size();
  if (length <= 16) [[likely]] {
    return true;
  }
  for (size_t at = 16; at < length - 8; at += 8) {
    if (load_word(text + at) != load_word(name.qualified.data() + at)) return false;
  }
  return load_word(text + length - 8) == load_word(name.qualified.data() + length - 8);
}

class NameTable {
 public:
  NameTable();

  // Null for a name that is not there. 16 bytes at `name` must be readable.
  NameEntry* find(const char* name, size_t length) const {
    if (length > 16) [[unlikely]] {
      return find_long(name, length);
    }
    const uint64_t first = load_word(name) & kNameMasks[length][0];
    const uint64_t second = load_word(name + 8) & kNameMasks[length][1];
    for (size_t slot = first_slot(first, second);; slot = next_slot(slot)) {
      NameEntry* const entry = slots_[slot];
      if (!entry) [[unlikely]] {
        return nullptr;
      }
      if (entry->start.words[0] == first && entry->start.words[1] == second &&
          entry->qualified.size() == length) [[likely]] {
        return entry;
      }
    }
  }

  // Throws a Problem for what is no [7] QName of Namespaces in XML.
  NameEntry& intern(std::string_view name);

  std::span<const std::unique_ptr<NameEntry>> entries() const { return entries_; }
  NameEntry& empty_name() const { return *entries_.front(); }

  // The table stays bounded if its owner, whenever it is crowded, keeps what it needs and sweeps.
  bool is_crowded() const { return bytes_ > sweep_at_bytes_; }
  static void keep(NameEntry& entry) {
    entry.is_in_use = entry.scope->is_in_use = true;
    if (entry.declared_prefix) entry.declared_prefix->is_in_use = true;
  }
  void sweep();

 private:
  NameEntry* find_long(const char* name, size_t length) const;
  size_t first_slot_of_long(std::string_view name) const;
  size_t first_slot(uint64_t first, uint64_t second) const {
    return (first * seeds_[0] + second * seeds_[1]) >> hash_shift_;
  }
  size_t next_slot(size_t slot) const { return (slot + 1) & (slots_.size() - 1); }

  void place(NameEntry& entry);
  void rebuild_slots();

  uint64_t seeds_[2];  // random, so that no input can be made to collide
  std::vector<NameEntry*> slots_;
  int hash_shift_ = 0;
  std::vector<std::unique_ptr<NameEntry>> entries_;
  size_t bytes_ = 0, sweep_at_bytes_;
};

}  // namespace spex
