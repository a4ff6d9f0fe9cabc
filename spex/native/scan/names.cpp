#include "scan/names.hpp"

#include <random>

namespace spex {
namespace {

constexpr size_t kSweepAtBytes = 4 << 20;
// Collisions are mispredicted branches, so the table is kept sparse.
constexpr size_t kSlotsPerName = 8, kFewestSlots = 1024;

size_t footprint(const NameEntry& entry) { return sizeof entry + entry.text.size(); }

NameWords words_of(std::string_view name) {
  char padded[16] = {};
  name.copy(padded, sizeof padded);
  return {padded, name.size()};
}

const std::array<uint64_t, 2>& random_seeds() {
  static const auto seeds = [] {
    std::random_device device;
    std::uniform_int_distribution<uint64_t> any;
    return std::array{any(device), any(device)};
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

NameEntry& NameTable::intern(std::string_view name) {
  const NameWords words = words_of(name);
  if (NameEntry* known = find(words, name.data(), name.size())) return *known;

  const size_t colon = name.find(':');
  const bool has_prefix = colon != name.npos;
  const std::string_view local = has_prefix ? name.substr(colon + 1) : name;
  if (colon == 0 || !is_name(name) || !is_name(local) || local.find(':') != local.npos) {
    throw Problem{"name", name.data(), {std::string(name)}};
  }
  NameEntry& scope = has_prefix ? intern(name.substr(0, colon)) : empty_name();
  NameEntry& entry = *entries_.emplace_back(std::make_unique<NameEntry>());
  entry.text = name;
  entry.qualified = entry.text;
  entry.prefix = entry.qualified.substr(0, has_prefix ? colon : 0);
  entry.local = entry.qualified.substr(name.size() - local.size());
  entry.words[0] = words.first;
  entry.words[1] = words.second;
  entry.scope = &scope;
  entry.is_declaration = name == "xmlns" || entry.prefix == "xmlns";
  entry.involves_namespaces = has_prefix || entry.is_declaration;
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
    bytes_ += footprint(*entry);
  }
  sweep_at_bytes_ = kSweepAtBytes + 2 * bytes_;
  rebuild_slots();
}

void NameTable::place(NameEntry& entry) {
  size_t slot = hash(words_of(entry.text), entry.text.data(), entry.text.size());
  while (slots_[slot & slot_mask_]) ++slot;
  slots_[slot & slot_mask_] = &entry;
}

// The empty name has no slot, so that `find` refuses it.
void NameTable::rebuild_slots() {
  slots_.assign(std::max(kFewestSlots, std::bit_ceil(entries_.size() * kSlotsPerName)), nullptr);
  slot_mask_ = slots_.size() - 1;
  for (size_t i = 1; i < entries_.size(); ++i) place(*entries_[i]);
}

}  // namespace spex
