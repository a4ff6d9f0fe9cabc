#include "scan/names.hpp"

#include <random>

#include "scan/options.hpp"

namespace spex {
namespace {

constexpr size_t kSweepAtBytes = 4 << 20;
// Collisions are mispredicted branches, so the table is kept sparse.
constexpr size_t kSlotsPerName = 8, kFewestSlots = 1024;

size_t footprint(const NameEntry& entry) { return sizeof entry + entry.text.size(); }

std::array<char, 16> first_bytes(std::string_view name) {
  std::array<char, 16> padded{};
  name.copy(padded.data(), padded.size());
  return padded;
}

uint64_t mix(uint64_t a, uint64_t b) {
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

const std::array<uint64_t, 2>& random_seeds() {
  static const auto seeds = [] {
    std::random_device device;
    std::uniform_int_distribution<uint64_t> any;
    return std::array{any(device) | 1, any(device) | 1};
  }();
  return seeds;
}

}  // namespace

NameTable::NameTable()
    : seeds_{random_seeds()[0], random_seeds()[1]}, sweep_at_bytes_(kSweepAtBytes) {
  NameEntry& empty = *entries_.emplace_back(std::make_unique<NameEntry>());
  empty.scope = &empty;
  rebuild_slots();
}

NameEntry* NameTable::find_long(const char* name, size_t length) const {
  for (size_t slot = first_slot_of_long({name, length});; slot = next_slot(slot)) {
    NameEntry* const entry = slots_[slot];
    if (!entry || (entry->qualified.size() == length && starts_with(name, *entry))) return entry;
  }
}

size_t NameTable::first_slot_of_long(std::string_view name) const {
  uint64_t hash = name.size();
  for (size_t at = 0; at < name.size(); at += 16) {
    const char* const bytes = name.data() + std::min(at, name.size() - 16);
    hash = mix(load_word(bytes) ^ seeds_[0], load_word(bytes + 8) ^ seeds_[1] ^ hash);
  }
  return first_slot(hash, 0);
}

NameEntry& NameTable::intern(std::string_view name) {
  const auto head = first_bytes(name);
  if (NameEntry* known = find(name.size() > 16 ? name.data() : head.data(), name.size())) {
    return *known;
  }

  const size_t colon = name.find(':');
  const bool has_prefix = colon != name.npos;
  const std::string_view local = has_prefix ? name.substr(colon + 1) : name;
  if (colon == 0 || !is_name(name) || !is_name(local) || local.find(':') != local.npos) {
    throw Problem{"name", name.data(), {std::string(name)}};
  }
  NameEntry& scope = has_prefix ? intern(name.substr(0, colon)) : empty_name();
  NameEntry* const declared_prefix = name == "xmlns"         ? &empty_name()
                                     : scope.text == "xmlns" ? &intern(local)
                                                             : nullptr;
  NameEntry& entry = *entries_.emplace_back(std::make_unique<NameEntry>());
  entry.text = name;
  entry.qualified = entry.text;
  entry.prefix = entry.qualified.substr(0, has_prefix ? colon : 0);
  entry.local = entry.qualified.substr(name.size() - local.size());
  entry.start = spelling_of(head.data(), std::min(name.size(), head.size()));
  if (name.size() < TagSpelling::kMostBytes) {
    entry.start_tag = TagSpelling("<" + entry.text);
    entry.end_tag = TagSpelling("</" + entry.text + ">");
  }
  entry.first_child = entry.next_sibling = &empty_name();
  entry.first_attribute = entry.next_attribute = &empty_name();
  entry.distance_to_value = name.size() + std::strlen("_ ='");
  entry.scope = &scope;
  entry.declared_prefix = declared_prefix;
  entry.involves_namespaces = has_prefix || declared_prefix;
  bytes_ += footprint(entry);
  entries_.size() * kSlotsPerName > slots_.size() ? rebuild_slots() : place(entry);
  return entry;
}

void NameTable::sweep() {
  keep(empty_name());
  std::erase_if(entries_, [](const auto& entry) { return !entry->is_in_use; });
  bytes_ = 0;
  for (const auto& entry : entries_) {
    entry->is_in_use = false;
    entry->first_attribute = entry->next_attribute = &empty_name();
    entry->first_child = entry->next_sibling = &empty_name();
    bytes_ += footprint(*entry);
  }
  sweep_at_bytes_ = kSweepAtBytes + 2 * bytes_;
  rebuild_slots();
}

void NameTable::place(NameEntry& entry) {
  size_t slot = entry.text.size() > 16 ? first_slot_of_long(entry.text)
                                       : first_slot(entry.start.words[0], entry.start.words[1]);
  while (slots_[slot]) slot = next_slot(slot);
  slots_[slot] = &entry;
}

// The empty name has no slot, so that `find` refuses it.
void NameTable::rebuild_slots() {
  slots_.assign(std::max(kFewestSlots, std::bit_ceil(entries_.size() * kSlotsPerName)), nullptr);
  hash_shift_ = std::countl_zero(slots_.size() - 1);
  for (size_t i = 1; i < entries_.size(); ++i) place(*entries_[i]);
}

}  // namespace spex
