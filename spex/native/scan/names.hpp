// The name table. A name is checked once, when it enters, and is compared by address from then on.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "scan/tokens.hpp"

namespace spex {

// The first 16 bytes of a name, filled with zeros. All 16 must be readable.
struct NameWords {
  NameWords(const char* name, size_t length) {
    static constexpr uint64_t kMasks[] = {~uint64_t{0}, ~uint64_t{0}, 0, 0};
    const char* const mask =
        reinterpret_cast<const char*>(kMasks) + 16 - std::min<size_t>(length, 16);
    first = load_word(name) & load_word(mask);
    second = load_word(name + 8) & load_word(mask + 8);
  }
  uint64_t first, second;
};

// Whether the entry, which has this length, has these bytes.
inline bool spells(const NameEntry& entry, NameWords words, const char* name, size_t length) {
  if ((entry.words[0] ^ words.first) | (entry.words[1] ^ words.second)) return false;
  for (size_t at = 16; at < length; at += 8) {
    const size_t from = std::min(at, length - 8);
    if (load_word(name + from) != load_word(entry.qualified.data() + from)) return false;
  }
  return true;
}

class NameTable {
 public:
  NameTable();

  // Null for a name that is not there. 16 bytes at `name` must be readable.
  NameEntry* find(const char* name, size_t length) const {
    return find(NameWords(name, length), name, length);
  }

  // Throws a Problem for what is no [7] QName of Namespaces in XML.
  NameEntry& intern(std::string_view name);

  NameEntry& empty_name() const { return *entries_.front(); }

  // The table stays bounded if its owner, whenever it is crowded, keeps what it needs and sweeps.
  bool is_crowded() const { return bytes_ > sweep_at_bytes_; }
  static void keep(NameEntry& entry) { entry.is_in_use = entry.scope->is_in_use = true; }
  void sweep();

 private:
  NameEntry* find(NameWords words, const char* name, size_t length) const {
    for (size_t slot = hash(words, name, length);; ++slot) {
      NameEntry* const entry = slots_[slot & slot_mask_];
      if (!entry) [[unlikely]] {
        return nullptr;
      }
      if (entry->qualified.size() == length && spells(*entry, words, name, length)) [[likely]] {
        return entry;
      }
    }
  }

  static uint64_t mix(uint64_t a, uint64_t b) {
    const __uint128_t product = static_cast<__uint128_t>(a) * b;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  }

  uint64_t hash(NameWords words, const char* name, size_t length) const {
    uint64_t hashed = mix(words.first ^ seeds_[0], words.second ^ seeds_[1]);
    for (size_t at = 16; at < length; at += 8) {
      hashed = mix(hashed ^ seeds_[0], load_word(name + std::min(at, length - 8)) ^ seeds_[1]);
    }
    return hashed >> 32;
  }

  void place(NameEntry& entry);
  void rebuild_slots();

  uint64_t seeds_[2];  // random, so that no input can be made to collide
  std::vector<NameEntry*> slots_;
  size_t slot_mask_ = 0;
  std::vector<std::unique_ptr<NameEntry>> entries_;
  size_t bytes_ = 0, sweep_at_bytes_;
};

}  // namespace spex
